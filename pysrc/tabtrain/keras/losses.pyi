# For type checkers: what __init__.py puts in this module.
# ruff: noqa: F403

from tabtrain.core.losses import *
from tabtrain.core.row_losses import *
