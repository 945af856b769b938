import argparse

from tabtrain.builder.server import serve
from tabtrain.cli.commands import build


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 8000, or a free one if that is taken")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves a whole classroom")
    build.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    build.run(arguments)
    serve(arguments.out, arguments.host, arguments.port)
