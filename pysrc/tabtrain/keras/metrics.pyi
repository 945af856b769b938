# For type checkers: what __init__.py puts in this module.
# ruff: noqa: F403

from tabtrain.core.metrics.base import Metric as Metric
from tabtrain.core.metrics.confusion import *
from tabtrain.core.metrics.means import *
from tabtrain.core.row_losses import *
