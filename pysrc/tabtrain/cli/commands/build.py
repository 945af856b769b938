import argparse
import os
import sys
from pathlib import Path

from tabtrain.builder.build import build_site
from tabtrain.builder.packages import Packages
from tabtrain.errors import TabtrainError


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(arguments: argparse.Namespace) -> None:
    if arguments.lean and arguments.packages_from:
        raise TabtrainError("--lean leaves out what --packages-from adds. Give only one of them.")
    packages = Packages(
        mirror=arguments.packages_from or os.environ.get("TABTRAIN_PACKAGES_FROM") or None,
        required=arguments.full or bool(arguments.packages_from),
    )
    build_site(arguments.out, None if arguments.lean else packages, arguments.force)
    print(f"Built {arguments.out}", file=sys.stderr)
