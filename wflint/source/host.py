"""Parses with the running Python's own parser, which is quick and gives exact spans."""

import ast
import warnings

from wflint.source.file import Unreadable


def parse_host(text: str) -> ast.Module:
    """Raises `Unreadable`, also for syntax that only a newer Python has, or `RecursionError`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A bad escape in a string is not ours to report.
        try:
            return ast.parse(text)
        except SyntaxError as error:
            line, column = error.lineno or 1, max(error.offset or 1, 1)
            raise Unreadable(f"syntax error: {error.msg}", line, column) from None
        except ValueError as error:
            raise Unreadable(f"syntax error: {error}") from None
        except MemoryError:  # This is how the parser says that its own stack is full.
            raise Unreadable("it is nested too deeply") from None
