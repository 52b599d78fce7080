"""Users' text, made safe to show in a terminal."""

import re
import unicodedata
from pathlib import Path

# Controls, invisible formatting such as bidi overrides, lone surrogates and line separators.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
# Persian, the Indic scripts and emoji are spelt with these.
_JOINERS = "\u200c\u200d"


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would act on written as an escape."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _is_unsafe(char) else char for char in text)


def code_span(text: str) -> str:
    """Markdown in which users' text makes no link, image, mention or markup."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {printable(text)} {fence}" if "`" in text else f"`{printable(text)}`"


def width(text: str) -> int:
    """How many terminal cells printable `text` takes."""
    return sum(map(_cells, text))


def display_path(path: Path) -> str:
    """An absolute path as it is shown: relative if it is inside the working directory."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _is_unsafe(char: str) -> bool:
    return unicodedata.category(char) in _UNSAFE_CATEGORIES and char not in _JOINERS


def _cells(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in ("W", "F") else 1
