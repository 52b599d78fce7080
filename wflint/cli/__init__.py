"""The command line. Each command is a module with a `run`, imported when it is called."""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from wflint.cli.arguments import make_parser
from wflint.cli.status import Exit, complain
from wflint.errors import UsageError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = make_parser().parse_args(argv)
        status: Exit = importlib.import_module(f"{__name__}.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except UsageError as error:
        complain(str(error))
        return Exit.ERROR
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout again as it exits, and would report the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.BROKEN_PIPE
    except OSError as error:
        complain(str(error))
        return Exit.ERROR
    except Exception as error:
        complain(f"internal error: {error!r}")
        return Exit.ERROR
    return status
