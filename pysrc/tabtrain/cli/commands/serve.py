import argparse

from tabtrain.builder.server import serve
from tabtrain.cli.commands import build


def run(arguments: argparse.Namespace) -> None:
    build.run(arguments)
    serve(arguments.out, arguments.host, arguments.port)
