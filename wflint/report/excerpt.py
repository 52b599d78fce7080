"""A line of source as a terminal shows it, and where a span of it falls."""

from typing import NamedTuple

from wflint.findings import Location
from wflint.text import printable, width

_WINDOW = 120
_LEAD_IN = 40
_CUT = "..."
_TAB = "    "


class Excerpt(NamedTuple):
    """`indent` and `length` place the span under `text`, in terminal cells."""

    text: str
    indent: int
    length: int


def excerpt(line: str, location: Location, encoding: str) -> Excerpt:
    """The first `line` of a span, cut to a window around it if the line is long."""
    start = location.column - 1
    end = location.end_column - 1 if location.end_line == location.line else len(line)
    left = max(0, min(start - _LEAD_IN, len(line) - _WINDOW))
    right = left + _WINDOW
    end = max(start, min(end, right))
    before = (_CUT if left else "") + _shown(line[left:start], encoding)
    span = _shown(line[start:end], encoding)
    after = _shown(line[end:right], encoding) + (_CUT if right < len(line) else "")
    return Excerpt(before + span + after, width(before), max(1, width(span)))


def _shown(text: str, encoding: str) -> str:
    # The stream would escape what it cannot encode, but too late for the carets to allow for it.
    return printable(text.replace("\t", _TAB)).encode(encoding, "backslashreplace").decode(encoding)
