"""The findings that a project already has, so that only new ones fail a check."""

import ast
import hashlib
import json
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from wflint.errors import UsageError
from wflint.findings import Finding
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
    """A digest."""

    def in_any_statement(self) -> "Entry":
        """Editing a statement does not make its fault new, as long as it stays in its function."""
        return self._replace(statement="") if self.scope else self


class Comparison(NamedTuple):
    known: Mapping[Finding, Entry]
    unmatched: Sequence[Entry]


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
    except (ValueError, TypeError, KeyError, RecursionError):
        cause = "it holds no list of findings"
    raise UsageError(f"{display_path(file)} is not a baseline: {cause}")


def render(entries: Iterable[Entry]) -> str:
    """Sorted, with one entry a line, so that git can merge changes to different files."""
    rows = ",".join(f"\n  {json.dumps(entry)}" for entry in sorted(entries))
    return f'{{"version": {_VERSION}, "findings": [{rows}\n]}}\n'


def compare(entries: Iterable[Entry], found: Mapping[Finding, Entry]) -> Comparison:
    """Each entry stands for one finding, so a second fault like the first is new."""
    left, known = Counter(entries), {}
    for likeness in (lambda entry: entry, Entry.in_any_statement):
        alike: dict[Entry, list[Entry]] = {}
        for entry in left.elements():
            alike.setdefault(likeness(entry), []).append(entry)
        for finding, entry in found.items():
            if finding not in known and (candidates := alike.get(likeness(entry))):
                known[finding] = candidates.pop()
                left[known[finding]] -= 1
    return Comparison(known, sorted(left.elements()))


def entries_of(
    findings: Iterable[Finding], baseline: Path, text_of: Callable[[Path], str | None]
) -> dict[Finding, Entry]:
    trees: dict[Path, ast.AST] = {}
    entries = {}
    for finding in findings:
        path, line = finding.location.path, finding.location.line
        if path not in trees:
            trees[path] = _tree(text_of(path) or "")
        around = list(_around(trees[path], line))
        scope = ".".join(each.name for each in around if isinstance(each, _DEFINITIONS))
        relative = Path(os.path.relpath(path, baseline.parent)).as_posix()
        entries[finding] = Entry(relative, finding.code, scope, _digest(around[-1:]))
    return entries


def _tree(text: str) -> ast.AST:
    """In a file that the host cannot parse, findings are only counted."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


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
