"""Parses a file and lowers it. Importing this module imports libcst, so do it late."""

from wflint.source import syntax
from wflint.source.file import SourceFile, Unreadable
from wflint.source.host import HostTree
from wflint.source.layout import layout_of
from wflint.source.lower_spans import lazy_module
from wflint.source.lower_statements import StatementLowering
from wflint.source.newer import parse_libcst


def parse(file: SourceFile) -> syntax.Module:
    """Raises `Unreadable` for a file that is not Python. Call it under `with_deep_stack`."""
    try:
        try:
            tree = HostTree(file.text)
        except Unreadable as refusal:
            return _parse_whole(file, refusal)
        return lazy_module(file, layout_of(tree))
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None


def _parse_whole(file: SourceFile, refusal: Unreadable) -> syntax.Module:
    """For newer syntax. If libcst refuses it too, CPython has worded the error far better."""
    if (module := parse_libcst(file.text)) is None:
        raise refusal
    try:
        return StatementLowering(file).module(module)
    except (SyntaxError, ValueError):  # A bad literal shows only when it is lowered.
        raise refusal from None
