"""Finds the bodies of functions in a large file, so that each is parsed only if it is run.

Another framework's rules run a few functions of a file, and parsing is most of their cost.
"""

import functools
import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from wflint.source import syntax
from wflint.source.tokens import without_prose

_MIN_FILE_CHARACTERS = 8_000
_MIN_WORDS = 15

_DEF = re.compile(r"\n([ \t]*)(?:async +)?def +(\w+)")
_BRACKET_OR_COLON = re.compile(r"[][(){}:]")
_REST_OF_LINE = re.compile(r" *\n")
_WORD = re.compile(r"\w+")
_FIELD = re.compile(r"\{[^{}\n]*")
_ASSIGNED_ATTRIBUTE = re.compile(r"\.(\w+)(?=(?:, *[\w.]+)*(?::[^=\n]+)? *[-+*/|&]*=(?!=)|:| in )")
# These change how a function is called or what its names mean, so they must be known at once.
_SHAPES_THE_FUNCTION = frozenset(("global", "nonlocal", "yield"))


class Omitted(NamedTuple):
    """A body, from the start of its first line. Its names are a superset, taken from the text."""

    start: int
    end: int
    indent: str
    read: set[str]
    assigned_attributes: set[str]


class LazyBlock(Sequence[syntax.Statement]):
    def __init__(self, parse: Callable[[], syntax.Block]) -> None:
        self._parsed = functools.cache(parse)

    def __getitem__(self, index: Any) -> Any:
        return self._parsed()[index]

    def __len__(self) -> int:
        return len(self._parsed())


def omissions(text: str) -> dict[int, Omitted]:
    """By the offset of the function's name."""
    return dict(_bodies(text, without_prose(text))) if len(text) > _MIN_FILE_CHARACTERS else {}


def abridged(text: str, omitted: Sequence[Omitted]) -> str:
    """With `...` for each body, padded so that offsets stay as they are."""
    pieces: list[str] = []
    position = 0
    for body in omitted:
        stand_in = f"{body.indent}\t...#".ljust(body.end - body.start)
        pieces += text[position : body.start], stand_in
        position = body.end
    return "".join([*pieces, text[position:]])


def _bodies(text: str, code: str) -> Iterator[tuple[int, Omitted]]:
    position = 0
    while header := _DEF.search(code, position):
        indent, position = header[1], _after_header(code, header.end())
        if not (line_end := _REST_OF_LINE.match(code, position)):
            continue
        start = line_end.end()
        dedent = re.compile(rf"\n[ \t]{{0,{len(indent)}}}\S").search(code, start - 1)
        end = dedent.start() if dedent else len(code)
        body = code[start:end]
        read = set(_WORD.findall(" ".join([body, *_FIELD.findall(text, start, end)])))
        if _is_whole(body) and read.isdisjoint(_SHAPES_THE_FUNCTION):
            read.difference_update(keyword.kwlist)
            if len(read) > _MIN_WORDS:
                assigned = set(_ASSIGNED_ATTRIBUTE.findall(body))
                yield header.start(2), Omitted(start, end, indent, read, assigned)
                position = end


def _after_header(code: str, start: int) -> int:
    depth = 0
    for sign in _BRACKET_OR_COLON.finditer(code, start):
        if sign[0] == ":" and depth == 0:
            return sign.end()
        depth += (sign[0] in "([{") - (sign[0] in ")]}")
    return len(code)


def _is_whole(body: str) -> bool:
    """A line inside brackets, or after a backslash, may be indented in any way."""
    is_balanced = sum(map(body.count, "([{")) == sum(map(body.count, ")]}"))
    return is_balanced and not body.endswith("\\")
