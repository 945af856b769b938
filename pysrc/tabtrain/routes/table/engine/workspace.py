"""What the table page keeps through every change of settings, besides its sheet and its model."""

from dataclasses import dataclass, field

from tabtrain.routes.table.engine.one_row import OneRow
from tabtrain.routes.table.engine.runs import Runs
from tabtrain.routes.table.engine.source import Source
from tabtrain.routes.table.messages import ShowColumns


@dataclass
class Workspace:
    source: Source | None = None
    runs: Runs = field(default_factory=Runs)
    # What the forms last asked, so that a new experiment shows the same until they ask again.
    columns: ShowColumns = field(default_factory=ShowColumns)
    first_curve: int = 0
    row: OneRow = field(default_factory=OneRow)
