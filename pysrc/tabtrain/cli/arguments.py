"""Every command's purpose and flags. Nothing here loads numpy, so --help and mistakes are quick."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from tabtrain.modelfile.export_formats import EXPORTS
from tabtrain.numbers import without_thousands
from tabtrain.resources import BACKBONE_PACKS


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())}. See {self.prog} --help.\n")


def given_fields(kind: Any, arguments: Namespace) -> dict[str, Any]:
    """A flag that is named as a field of this dataclass sets that field."""
    return {e.name: getattr(arguments, e.name) for e in fields(kind) if e.name in arguments}


def _model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")


def _file(parser: ArgumentParser) -> None:
    """A table, and the fields of ReadOptions."""
    parser.add_argument("file", metavar="FILE", help="CSV or other text, xlsx, xls or ods")
    add = parser.add_argument_group("reading (worked out from the file unless given)").add_argument
    add("--sheet", help="a sheet's name, or its number from 1")
    add("--encoding", help="such as utf-8 or windows-1250")
    add("--separator", type=_separator, help="one character, or 'tab'")
    add("--header", action=BooleanOptionalAction, help="whether a row names the columns")
    add("--header-row", type=int, metavar="N", help="the row that names the columns, from 1")
    add("--last-row", type=int, metavar="N", help="the last row of data")
    add_many = partial(add, action="append", default=[])
    add_many("--skip-rows", metavar="ROWS", help="rows to leave out, as in 7,12-15")
    add_many("--keep-rows", metavar="ROWS", help="rows that are data, as in 7,12-15")
    add(
        "--stack",
        action=BooleanOptionalAction,
        help="whether tables with the same columns, side by side or on several sheets, are one",
    )
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: '.' or ','")
    add("--date-order", choices=("dmy", "mdy", "ymd"), type=str.lower)
    add_many("--missing", metavar="VALUE", help="also means missing")
    add_many("--not-missing", metavar="VALUE", help="is a real value")
    add_many(
        "--kind", metavar="COLUMN=KIND", help="read a column as number, category, date or text"
    )


def _separator(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def _training(parser: ArgumentParser) -> None:
    """The fields of Recipe, and the choice for pictures."""
    add = parser.add_argument
    add("--target", metavar="COLUMN", help="the column to predict; pictures need none")
    add(
        "--backbone",
        choices=BACKBONE_PACKS,
        help="for pictures, the pretrained network; default: dinov2, which is slower and better",
    )
    models = ("auto", "linear", "trees", "network")
    add("--model", choices=models, default="auto", help="default: auto")
    add("--task", choices=("regression", "classification"), help="default: judged by the target")
    add("--drop", action="append", default=[], metavar="COLUMN", help="leave a column out")
    add("--keep", action="append", default=[], metavar="COLUMN", help="put a column back")
    add("--split-by", metavar="COLUMN", help="test on the latest times, or on whole groups")
    add("--split-as", choices=("random", "time", "group"), help="default: judged by the table")
    add(
        "--test-fraction",
        type=float,
        metavar="F",
        help="0 for no test; default: cross-validate a small table, or else 0.2",
    )
    add("--folds", type=int, metavar="K", help="cross-validate, however large the table")
    add("--log-target", action="store_true", help="learn ln(1 + target)")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--positive", metavar="CLASS", help="of two, the one to look for; default: the rare one")
    _threshold(parser)


def _cost(text: str) -> float:
    try:
        return float(without_thousands(text))
    except ValueError:
        raise ArgumentTypeError(f"expected a number, but got {text!r}") from None


def _threshold(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--threshold", type=float, metavar="P", help="say the positive class from this probability")
    add("--budget", type=float, metavar="N", help="or for this many rows, or a share below 1")
    add("--costs", type=_cost, nargs=2, metavar=("MISS", "ALARM"), help="or where it costs least")


def _predicting(parser: ArgumentParser) -> None:
    parser.add_argument("--ranges", action="store_true", help="add the ends of each 90%% range")
    parser.add_argument("--flags", action="store_true", help="add each row's doubtful inputs")
    parser.add_argument("--why", action="store_true", help="add each column's contribution")
    parser.add_argument("--top", type=_count, metavar="N", help="give only the first N by rank")
    about = "a class, or 'highest' or 'lowest'; default: the positive class, or highest"
    parser.add_argument("--rank-by", metavar="WHAT", help=about)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"expected a whole number from 1, but got {text!r}")
    return int(text)


def _comparing(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, action="append", default=[])
    add("--against", metavar="MODEL", help="another kind of model")
    add("--without", metavar="COLUMN", help="a run without this column")


def _exporting(parser: ArgumentParser) -> None:
    formats = " ".join(f"{each.name}: {each.about}" for each in EXPORTS.values())
    parser.add_argument("--to", required=True, choices=EXPORTS, help=formats)
    parser.add_argument("--title", default="", help="of a web page; default: Predict TARGET")
    _output(parser, "PATH", "default: Python is printed, and the rest are named after MODEL")


def _forecasting(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("forecasting (worked out unless given)").add_argument
    add("--target", metavar="COLUMN", help="the numbers to forecast")
    add("--time", metavar="COLUMN", help="their dates or years")
    add("--by", action="append", metavar="COLUMN", help="a series for each value; '' for one")
    add("--horizon", type=int, metavar="N", help="how many periods ahead")
    add("--every", metavar="PERIOD", help="hour, day, week, month, quarter or year")
    add("--combine", choices=("sum", "mean"), help="what to do with a period's rows")
    add("--holidays", metavar="COUNTRY", help="learn the holidays of US, say, or of DE-BY")
    add("--total", action="store_true", help="add rows for the sum of the series")
    add("--keep-last", action="store_true", help="use a last period that looks unfinished")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="WHAT",
        help="use what would be left out: first, strays, repeats, closed or outliers",
    )
    add("--first-year", type=int, metavar="YEAR", help="of the earliest row, if fiscal or missing")
    add("--first-month", type=int, metavar="N", help="of a fiscal year; 1 for calendar years")


def _building(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("dist"), help="default: ./dist")
    parser.add_argument(
        "--force", action="store_true", help="replace files there that no build wrote"
    )
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--full", action="store_true", help="fail if pandas and matplotlib cannot be downloaded"
    )
    size.add_argument("--lean", action="store_true", help="leave pandas and matplotlib out")
    parser.add_argument(
        "--packages-from",
        metavar="DIR_OR_URL",
        help="take them from this mirror of Pyodide's distribution (implies --full); "
        "default: $TABTRAIN_PACKAGES_FROM, or the distribution itself",
    )


def _serving(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 8000, or a free one if that is taken")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves a whole classroom")


def _output(parser: ArgumentParser, metavar: str, about: str, *, required: bool = False) -> None:
    parser.add_argument("--out", required=required, metavar=metavar, help=about)
    parser.add_argument("--force", action="store_true", help="replace whatever file is there")


def _json(parser: ArgumentParser, printed: str = "results") -> None:
    parser.add_argument("--json", action="store_true", help=f"print the {printed} as JSON")


def _workers(parser: ArgumentParser) -> None:
    about = "the most processes; default: one a core"
    parser.add_argument("--workers", type=int, metavar="N", help=about)


_new_model = partial(_output, metavar="MODEL", about="the model file to write", required=True)
_changed_model = partial(_output, metavar="MODEL", about="write the model with its new threshold")
_sheet = partial(
    _output, metavar="FILE", about="write a CSV file, or a workbook if the name ends in .xlsx"
)

# By the name of its module in cli/commands/: a command's purpose, and its groups of flags.
_COMMANDS: dict[str, tuple[str, list[Any]]] = {
    "inspect": ("show how a table is read", [_file, partial(_json, printed="summary")]),
    "train": (
        "learn to predict one column from the others, or to tell a folder's pictures apart",
        [_file, _training, _new_model, _json, _workers],
    ),
    "predict": (
        "give a table back with predictions, or sort a folder of pictures",
        [_model, _file, _predicting, _sheet, _workers],
    ),
    "evaluate": (
        "score a model on a new table that has the answers",
        [_model, _file, _json, _workers],
    ),
    "threshold": (
        "show or set when a model of two classes chooses the one that you look for",
        [_model, _threshold, _changed_model, _json],
    ),
    "fill": (
        "fill a column's empty cells, and list its surprising values",
        [_file, _training, _sheet, _workers],
    ),
    "compare": (
        "score several models of one column on the same rows",
        [_file, _training, _comparing, _workers],
    ),
    "export": ("write a model for use without Tabtrain", [_model, _exporting]),
    "forecast": ("say what comes next in a dated table", [_file, _forecasting, _sheet, _workers]),
    "build": ("write the web site to a folder", [_building]),
    "serve": ("build the web site and serve it", [_serving, _building]),
}


def make_parser() -> ArgumentParser:
    parser = _Parser(prog="tabtrain", description="Train a model on a table, and use it.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, groups) in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=purpose, description=purpose)
        for add_flags in groups:
            add_flags(subparser)
    return parser
