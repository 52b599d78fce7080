"""How a command says that it went."""

import enum
import sys

from wflint.text import printable


class Exit(enum.IntEnum):
    CLEAN = 0
    FINDINGS = 1
    ERROR = 2
    # What a shell reports for a process that the signal ended.
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def warn(message: str) -> None:
    print(f"wflint: warning: {printable(message)}", file=sys.stderr)


def complain(message: str) -> None:
    """Report an error in one line."""
    print(f"wflint: error: {printable(message)}", file=sys.stderr)
