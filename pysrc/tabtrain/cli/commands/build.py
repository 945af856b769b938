import argparse
import os
import sys

from tabtrain.builder.build import build_site
from tabtrain.builder.packages import Packages
from tabtrain.errors import TabtrainError


def run(arguments: argparse.Namespace) -> None:
    if arguments.lean and arguments.packages_from:
        raise TabtrainError("--lean leaves out what --packages-from adds. Give only one of them.")
    packages = Packages(
        mirror=arguments.packages_from or os.environ.get("TABTRAIN_PACKAGES_FROM") or None,
        required=arguments.full or bool(arguments.packages_from),
    )
    build_site(arguments.out, None if arguments.lean else packages, arguments.force)
    print(f"Built {arguments.out}", file=sys.stderr)
