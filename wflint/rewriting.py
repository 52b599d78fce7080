"""Changes the ends of lines in a script or a notebook, and leaves the rest as it was saved."""

import functools
import io
import json
import tokenize
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from wflint.source.file import SourceFile, Unreadable, is_notebook
from wflint.source.notebook import source_strings


class Change(NamedTuple):
    """The end of a line, and what it becomes. In a notebook, the start may differ on disk."""

    number: int
    old: str
    new: str


def rewrite(path: Path, changes: Iterable[Change], expected: Sequence[str]) -> bool:
    """Writes nothing unless the code would have the `expected` lines: it may have been edited."""
    try:
        change_all = _changed_notebook if is_notebook(path.name) else _changed_script
        content = change_all(path, changes)
        if SourceFile(path, content).text.removesuffix("\n").split("\n") != expected:
            return False
    except (Unreadable, LookupError, SyntaxError, ValueError):
        return False
    path.write_bytes(content)
    return True


def _changed_script(path: Path, changes: Iterable[Change]) -> bytes:
    content = path.read_bytes()
    encoding, _ = tokenize.detect_encoding(iter(content.splitlines(keepends=True)).__next__)
    return functools.reduce(_changed, changes, content.decode(encoding)).encode(encoding)


def _changed_notebook(path: Path, changes: Iterable[Change]) -> bytes:
    content = path.read_bytes()
    encoding, source = json.detect_encoding(content), SourceFile(path, content)
    text = content.decode(encoding)
    for change in changes:
        cell, number = source.cell_position(change.number)
        strings = source_strings(text)[cell]
        places = [(each, n) for each in strings for n, _ in enumerate(_lines(each.value), start=1)]
        string, number = places[number - 1]
        value = _changed(string.value, change._replace(number=number))
        written = json.dumps(value, ensure_ascii=text[string.start : string.end].isascii())
        text = text[: string.start] + written + text[string.end :]
    return text.encode(encoding)


def _changed(text: str, change: Change) -> str:
    lines = _lines(text)
    line = lines[change.number - 1]
    code = line.rstrip("\r\n")
    lines[change.number - 1] = code.removesuffix(change.old) + change.new + line.removeprefix(code)
    return "".join(lines)


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()
