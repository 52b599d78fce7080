"""The `wfengine` command."""

import signal
from collections.abc import Sequence

from wfengine.cli.arguments import parse
from wfengine.cli.exits import Exit
from wfengine.errors import LostContact, Refused

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Takes over the process's standard output, so call it only as a program's entry point."""
    options = parse(argv)
    # Imported late, so that --help and a usage error need not wait for pydantic and rich.
    from wfengine.cli.commands import COMMANDS
    from wfengine.cli.report import Report
    from wfengine.cli.terminal import Terminal

    # Like Ctrl-C, so that the terminal is put back and the way to resume is printed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    terminal = Terminal()
    report = Report(terminal, options)
    try:
        return COMMANDS[options.command](options, terminal, report)
    except (Refused, LostContact) as refusal:
        report.refusal(refusal)
        return Exit.REFUSED
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
