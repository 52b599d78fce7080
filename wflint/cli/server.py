"""`wflint server`."""

import argparse

from wflint.cli.status import Exit
from wflint.server import serve


def run(arguments: argparse.Namespace) -> Exit:
    return Exit(serve())
