"""The user's own table. Only settings that say nothing about it are in the address."""

from tabtrain.page.route import Route
from tabtrain.protocol import settings
from tabtrain.protocol.settings import SEED, Choice, Flag, Number, Setting, Values, Widths
from tabtrain.routes.table.messages import COLUMNS_A_PAGE, CURVES_A_PAGE, TableRecipe
from tabtrain.routes.table.page.report import CURVES_TITLE, TITLES

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16-le": "UTF-16",
    "windows-1252": "Western (Windows)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (simplified)",
    "cp950": "Chinese (traditional)",
    "cp949": "Korean",
}
_SEPARATORS = {
    ",": "Commas",
    ";": "Semicolons",
    "\t": "Tabs",
    "|": "Bars",
    ":": "Colons",
    " ": "Spaces",
}
_READING = {
    "encoding": ("Encoding", _ENCODINGS),
    "separator": ("Separator", _SEPARATORS),
    "header": ("Header", {"yes": "The first row is names", "no": "No names"}),
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "date_order": ("Date order", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
}


class _SampleName(Setting):
    """Which samples exist is known only to the built site."""

    expects = "a name of at most 255 characters"

    def parse(self, text: str) -> str:
        if len(text) > 255:
            raise self.refuse(text)
        return text


def recipe(values: Values) -> TableRecipe:
    options = {
        "model": values["model"],
        "test_fraction": values["test"],
        "seed": values["seed"],
        "log_target": values["log"],
    }
    network = {
        "layers": values["layers"],
        "activation": values["activation"],
        "optimizer": values["optimizer"],
        "learning_rate": values["rate"],
        "epochs": values["epochs"],
        "batch_size": values["batch"],
        "dropout": values["dropout"],
    }
    return TableRecipe(options, network if values["model"] == "network" else None)


ROUTE = Route(
    name="table",
    position=5,
    label="Your table",
    title="Your own table",
    teaser="Bring a spreadsheet, and leave with an honest model that you can keep.",
    settings=(
        _SampleName("sample", "The sample", ""),
        Choice(
            "model",
            "Model",
            {"auto": "Automatic", "linear": "Linear", "network": "Hand-set network"},
        ),
        Widths("layers", "Hidden layers", (64, 32), layers=6, units=512),
        Choice(
            "activation",
            "Activation",
            {"relu": "ReLU", "tanh": "Tanh", "sigmoid": "Sigmoid", "silu": "SiLU"},
        ),
        settings.optimizer("adam"),
        settings.learning_rate(0.003),
        Number("epochs", "Epochs (empty: auto)", None, 1, 20_000),
        Number("batch", "Batch (empty: auto)", None, 1, 4096),
        Number("dropout", "Dropout", 0.0, 0.0, 0.9),
        Number("test", "Share of rows to test on", 0.2, 0.0, 0.9),
        SEED,
        Flag("log", "Learn ln(1 + value), for skewed amounts", False),
    ),
    recipes={"main": recipe},
    widgets=(
        *(".page.source", ".page.columns", ".page.model", ".page.batch"),
        *(".page.exports", ".page.kept", ".page.drops"),
    ),
    facts={
        "titles": TITLES,
        "curves_title": CURVES_TITLE,
        "curves": CURVES_A_PAGE,
        "columns": COLUMNS_A_PAGE,
        "reading": {
            name: (label, {"": "Automatic"} | options)
            for name, (label, options) in _READING.items()
        },
    },
)
