"""The widgets of every route that takes a spreadsheet."""

from tabtrain.studio.page.drops import Drops
from tabtrain.studio.page.pager import Pager
from tabtrain.studio.page.tabs import Tabs
from tabtrain.studio.sheet.page.decisions import DecisionLists
from tabtrain.studio.sheet.page.rows import RowGrid
from tabtrain.studio.sheet.page.source import Source

SHEET_WIDGETS = (Source, RowGrid, DecisionLists, Drops, Tabs, Pager)
