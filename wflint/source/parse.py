"""Parses a file and lowers it. Importing this module imports libcst, so do it late."""

import ast
import warnings

import libcst

from wflint.source import syntax
from wflint.source.file import SourceFile, Unreadable
from wflint.source.limits import check_limits
from wflint.source.lower_statements import StatementLowering


def parse(file: SourceFile) -> syntax.Module:
    """Raises `Unreadable` for a file that is not Python or is past a limit."""
    check_limits(file)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A bad escape in a string is not ours to report.
        try:
            return StatementLowering(file).module(libcst.parse_module(file.text))
        except RecursionError:
            raise Unreadable("it is nested too deeply") from None
        except (
            libcst.ParserSyntaxError,
            libcst.CSTValidationError,
            SyntaxError,
            ValueError,
        ) as error:
            raise _explain(file, error) from None


def _explain(file: SourceFile, error: Exception) -> Unreadable:
    """CPython words and places a syntax error far better than libcst, which only decides."""
    try:
        ast.parse(file.text)
    except SyntaxError as better:
        return Unreadable(f"syntax error: {better.msg}", better.lineno or 1, better.offset or 1)
    except (ValueError, RecursionError, MemoryError) as other:
        return Unreadable(f"syntax error: {other}")
    line = getattr(error, "raw_line", 1)
    return Unreadable("it uses valid syntax that libcst, the parser, does not read", line)
