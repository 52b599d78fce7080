"""The findings that a project already has, so that only new ones fail a check."""

import ast
import functools
import hashlib
import json
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from wflint.errors import UsageError
from wflint.findings import Finding
from wflint.source.file import Unreadable
from wflint.source.host import parse_with_generics
from wflint.text import display_path

_VERSION = 1
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Entry(NamedTuple):
    """A finding, without what moving or reformatting code would change, and without its words."""

    path: str
    """From the baseline's folder."""
    code: str
    scope: str
    """The dotted name of the definition that holds it."""
    statement: str
    """A digest. It and the scope are empty if the running Python could not parse the file."""


class Comparison(NamedTuple):
    known: Mapping[Finding, Entry]
    """Each with its entry, brought up to date."""
    unmatched: Sequence[Entry]


class Baseline:
    """Relates the entries of a baseline file to the code as it is now."""

    def __init__(self, file: Path, text_of: Callable[[Path], str | None]) -> None:
        self._folder = file.parent
        self._text_of = text_of
        self._tree = functools.cache(lambda path: _parse_python(text_of(path)))

    def path_of(self, entry: Entry) -> Path:
        return Path(os.path.normpath(self._folder / entry.path))

    def entry_for(self, finding: Finding) -> Entry:
        path, line = finding.location.path, finding.location.line
        relative = Path(os.path.relpath(path, self._folder)).as_posix()
        if (tree := self._tree(path)) is None:
            return Entry(relative, finding.code, "", "")
        around = list(_around(tree, line))
        scope = ".".join(each.name for each in around if isinstance(each, _DEFINITIONS))
        return Entry(relative, finding.code, scope, _digest(around[-1:]))

    def compare(self, entries: Iterable[Entry], findings: Iterable[Finding]) -> Comparison:
        """Each entry stands for one finding, so a second fault like the first is new."""
        found = {finding: self.entry_for(finding) for finding in findings}
        left, known = sorted(entries), {}
        for matches in (operator.eq, _was_edited, self._has_moved, _is_only_counted):
            for finding, new in found.items():
                candidates = (each for each in left if each.code == new.code and matches(each, new))
                if finding not in known and (old := next(candidates, None)):
                    known[finding] = new if new.statement else old
                    left.remove(old)
        return Comparison(known, left)

    def _has_moved(self, old: Entry, new: Entry) -> bool:
        """Its file or function must be gone, or else a mended fault would excuse a new one."""
        if old.statement != new.statement or (old.path != new.path and old.scope != new.scope):
            return False
        path = self.path_of(old)
        if (tree := self._tree(path)) is None:
            return self._text_of(path) is None
        return bool(old.scope) and old.scope not in _scopes(tree)


def _was_edited(old: Entry, new: Entry) -> bool:
    return old.path == new.path and old.scope == new.scope != ""


def _is_only_counted(old: Entry, new: Entry) -> bool:
    """A team's Pythons may differ, and an older one cannot parse all that a newer one can."""
    return old.path == new.path and not (old.statement and new.statement)


def parse(content: bytes, file: Path) -> list[Entry]:
    """Raises UsageError."""
    try:
        document = json.loads(content)
        entries = [Entry(*row) for row in document["findings"]]
        if document["version"] == _VERSION and all(
            type(part) is str for e in entries for part in e
        ):
            return entries
        cause = "its format is not one that this version reads"
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} is not JSON"
        if error.doc.startswith("<<<<<<<", error.pos):
            cause = "it has a merge conflict; take either side, and run --write-baseline again"
    except (ValueError, TypeError, KeyError, RecursionError):
        cause = "it holds no list of findings"
    raise UsageError(f"{display_path(file)} is not a baseline: {cause}")


def render(entries: Iterable[Entry]) -> str:
    """Sorted, with one entry a line, so that git can merge changes that are not side by side."""
    rows = ",".join(f"\n  {json.dumps(entry)}" for entry in sorted(entries))
    return f'{{"version": {_VERSION}, "findings": [{rows}\n]}}\n'


def _parse_python(text: str | None) -> ast.AST | None:
    try:
        return None if text is None else parse_with_generics(text)[0]
    except (Unreadable, RecursionError):
        return None


def _scopes(node: ast.AST, prefix: str = "") -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _DEFINITIONS):
            yield prefix + child.name
            yield from _scopes(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _scopes(child, prefix)


def _around(node: ast.AST, line: int) -> Iterator[ast.stmt | ast.ExceptHandler]:
    """The statements that hold a line, outermost first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.match_case):
            yield from _around(child, line)
        elif isinstance(child, ast.stmt | ast.ExceptHandler):
            first = min(each.lineno for each in (child, *getattr(child, "decorator_list", ())))
            if first <= line <= (child.end_lineno or first):
                yield child
                yield from _around(child, line)
                return


def _digest(nodes: Iterable[ast.AST]) -> str:
    """Of the names and texts in a statement's own line, which no version of Python changes."""
    pending, words = list(nodes), list[str]()
    for node in pending:
        words += (value for _, value in ast.iter_fields(node) if isinstance(value, str))
        children = ast.iter_child_nodes(node)
        pending += (e for e in children if not isinstance(e, ast.stmt | ast.ExceptHandler))
    return hashlib.sha256(json.dumps(sorted(filter(None, words))).encode()).hexdigest()[:8]
