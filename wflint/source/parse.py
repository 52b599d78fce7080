"""Parses a file and lowers it. Importing this module imports libcst, so do it late."""

import ast
import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import libcst

from wflint.source import syntax
from wflint.source.abridge import Omitted, abridged, omissions
from wflint.source.file import Site, SourceFile, Unreadable
from wflint.source.limits import check_limits
from wflint.source.lower_statements import StatementLowering


def parse(file: SourceFile, *, lazily: bool = False) -> syntax.Module:
    """Raises `Unreadable` for a file that is not Python or is past a limit.

    `lazily` leaves long functions until they are run, so a syntax error in one goes unreported.
    """
    if lazily and (omitted := omissions(file.text)):
        text = abridged(file.text, list(omitted.values()))
        # If this fails, the whole text shows why.
        with contextlib.suppress(Unreadable), _parsed(file, text) as tree:
            return StatementLowering(file, omitted, _parse_body).module(tree)
    with _parsed(file, file.text) as tree:
        return StatementLowering(file, {}, _parse_body).module(tree)


def _parse_body(file: SourceFile, name: str, body: Omitted) -> syntax.Block:
    lowering = StatementLowering(file, {}, _parse_body)
    try:
        with _parsed(file, f"if 1:\n{file.text[body.start : body.end]}\n") as tree:
            return lowering.body(name, body.start, tree.body[0].body)
    except Unreadable:
        at = Site(file, body.start, body.end)
        return (syntax.Jump(at, "return", syntax.Name(at, "<unreadable>")),)


@contextlib.contextmanager
def _parsed(file: SourceFile, text: str) -> Iterator[Any]:
    """Explains the errors of lowering too, which is where a bad literal shows."""
    check_limits(file, text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A bad escape in a string is not ours to report.
        try:
            yield libcst.parse_module(text)
        except RecursionError:
            raise Unreadable("it is nested too deeply") from None
        except (
            libcst.ParserSyntaxError,
            libcst.CSTValidationError,
            SyntaxError,
            ValueError,
        ) as error:
            raise _explain(text, error) from None


def _explain(text: str, error: Exception) -> Unreadable:
    """CPython words and places a syntax error far better than libcst, which only decides."""
    try:
        ast.parse(text)
    except SyntaxError as better:
        return Unreadable(f"syntax error: {better.msg}", better.lineno or 1, better.offset or 1)
    except (ValueError, RecursionError, MemoryError) as other:
        return Unreadable(f"syntax error: {other}")
    line = getattr(error, "raw_line", 1)
    return Unreadable("it uses valid syntax that libcst, the parser, does not read", line)
