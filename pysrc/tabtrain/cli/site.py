"""The `build` and `serve` commands. Their work is imported only when they run."""

import argparse
import sys
from pathlib import Path
from typing import Any


def _build(arguments: argparse.Namespace) -> None:
    from tabtrain.builder.build import build_site

    build_site(arguments.out, full=arguments.full, packages_from=arguments.packages_from)
    print(f"Built {arguments.out}", file=sys.stderr)


def _serve(arguments: argparse.Namespace) -> None:
    from tabtrain.builder.server import serve

    _build(arguments)
    serve(arguments.out, arguments.host, arguments.port)


def add_commands(subparsers: Any) -> None:
    build = subparsers.add_parser("build", help="write the web site to a folder")
    build.set_defaults(run=_build)
    serve = subparsers.add_parser("serve", help="build the web site and serve it")
    serve.set_defaults(run=_serve)
    serve.add_argument("--port", type=int, help="default: 8000, or a free one if that is taken")
    serve.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves a whole classroom")
    for parser in (build, serve):
        parser.add_argument("--out", type=Path, default=Path("dist"), help="default: ./dist")
        parser.add_argument(
            "--full", action="store_true", help="add pandas and matplotlib for the console"
        )
        parser.add_argument(
            "--packages-from",
            metavar="DIR_OR_URL",
            help="take them from this mirror of Pyodide's distribution (implies --full)",
        )
