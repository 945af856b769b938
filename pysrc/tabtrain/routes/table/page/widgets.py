"""The route's widgets, in the order in which they get events."""

from tabtrain.routes.table.page.choices import TableChoices
from tabtrain.routes.table.page.columns import ColumnCards
from tabtrain.routes.table.page.exports import TableExports
from tabtrain.routes.table.page.guide import Guide
from tabtrain.routes.table.page.positive import PositiveClass
from tabtrain.routes.table.page.ranked import RankedRows
from tabtrain.routes.table.page.runs import RunList
from tabtrain.routes.table.page.surprises import SurprisingRows
from tabtrain.routes.table.page.threshold import Threshold
from tabtrain.routes.table.page.whole_files import Blanks, EvaluationFile, PredictionFile
from tabtrain.studio.page.current import CurrentModel
from tabtrain.studio.page.kept import KeptModels
from tabtrain.studio.page.shared import SharedModel
from tabtrain.studio.sheet.page.widgets import SHEET_WIDGETS

WIDGETS = (
    *SHEET_WIDGETS,
    *(CurrentModel, KeptModels, TableChoices, ColumnCards, PredictionFile, Blanks, EvaluationFile),
    *(RankedRows, PositiveClass),
    *(Threshold, SurprisingRows, RunList, TableExports, SharedModel, Guide),
)
