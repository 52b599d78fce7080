"""`wflint graph`."""

import argparse
import os
import sys
from pathlib import Path

from wflint.cli.status import Exit
from wflint.errors import UsageError
from wflint.graph import render
from wflint.graph.drawing import draw
from wflint.session import Cache, Session, usable_cores


def run(arguments: argparse.Namespace) -> Exit:
    path, name = _split(arguments.target)
    session = Session(cache=Cache.of_user(), jobs=usable_cores())
    sys.stdout.write(render(arguments.format, draw(session, path, name)))
    return Exit.CLEAN


def _split(target: str) -> tuple[Path, str | None]:
    """Both a path and a name may hold a colon, so the file is the longest start that is one."""
    pieces = target.split(":")
    for count in range(len(pieces), 0, -1):
        file = ":".join(pieces[:count])
        if os.path.exists(file):
            return Path(os.path.abspath(file)), ":".join(pieces[count:]) or None
    raise UsageError(f"{target}: no such file or folder")
