"""The flags that say how a table's model is trained."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields

from tabtrain.tables.recipe import Recipe


def add_training(parser: ArgumentParser) -> None:
    """A flag that is named as a field of Recipe sets that field."""
    add = parser.add_argument
    add("--target", metavar="COLUMN", help="the column to predict; pictures need none")
    add(
        "--model",
        choices=("auto", "linear", "trees", "network"),
        default="auto",
        help="default: auto",
    )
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
    add_threshold(parser)


def add_threshold(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--threshold", type=float, metavar="P", help="say the positive class from this probability")
    add("--budget", type=float, metavar="SHARE", help="or for this share of the rows")
    add("--costs", type=float, nargs=2, metavar=("MISS", "ALARM"), help="or where it costs least")


def read_recipe(arguments: Namespace) -> Recipe:
    names = {each.name for each in fields(Recipe)}
    return Recipe(**{name: value for name, value in vars(arguments).items() if name in names})
