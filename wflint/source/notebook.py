"""The Python in a Jupyter notebook. What only IPython reads is passed over, line for line."""

import io
import json
import json.scanner
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wflint.source.tokens import TOKEN

_IS_CODE = {"code": True, "markdown": False, "raw": False}
# The cell magics whose body is Python that runs in the notebook's own namespace.
_PYTHON_CELL = re.compile(r"\s*%%(?:capture|debug|prun|time|timeit)\b")
_TIMED = re.compile(r"([ \t]*)(%time[ \t]+)(?=[^\s-])")
_ASSIGNS_MAGIC = re.compile(r"[ \t]*[\w.]+(?:[ \t]*,[ \t]*[\w.]+)*[ \t]*=[ \t]*(?=[%!])")
# IPython also takes its commonest magics without their sign, as in `pip install langgraph`.
_MAGIC = re.compile(
    r"([ \t]*)(?:[%!?]|[\w.*]+\?\??[ \t]*$"
    r"|(?:cat|cd|conda|env|load_ext|ls|matplotlib|mkdir|pip|uv)[ \t]+(?:[\w~]|-+\w|\.*/|\.\.))"
)


def code_cells(content: bytes | str) -> list[tuple[int, str]]:
    """Each cell's number and its code, which ends in a newline. Raises `ValueError`."""
    try:
        document = json.loads(
            content.removeprefix("\ufeff") if isinstance(content, str) else content
        )
        language = document.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        return [
            (number, _python("".join(cell["source"])))
            for number, cell in enumerate(document["cells"], start=1)
            if _IS_CODE[cell["cell_type"]] and language.lower().startswith("python")
        ]
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise ValueError("it has no list of cells in format 4") from None


class JsonString(NamedTuple):
    """A string of a notebook's file, with the line and the offsets at which it is written."""

    value: str
    line: int
    start: int
    end: int


def lines_in_json(content: bytes | str) -> dict[int, list[int]]:
    """For each cell of a valid notebook, the line of the file that holds each of its lines."""
    text = content if isinstance(content, str) else content.decode(json.detect_encoding(content))
    return {
        number: [each.line for each in strings for _ in io.StringIO(each.value, newline=None)]
        for number, strings in source_strings(text.removeprefix("\ufeff")).items()
    }


def source_strings(text: str) -> dict[int, list[JsonString]]:
    """For each cell of a valid notebook, the strings that hold its source."""
    line, counted = 1, 0

    def parse_string(text: str, start: int, strict: bool) -> tuple[JsonString, int]:
        nonlocal line, counted
        line, counted = line + text.count("\n", counted, start), start
        value, end = plain(text, start, strict)
        return JsonString(value, line, start - len('"'), end), end

    # The scanner that is written in C takes no hook for strings.
    decoder: Any = json.JSONDecoder()
    plain, decoder.parse_string = decoder.parse_string, parse_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    sources = (cell.get("source", []) for cell in decoder.decode(text)["cells"])
    return {
        number: source if isinstance(source, list) else [source]
        for number, source in enumerate(sources, start=1)
    }


def _python(cell: str) -> str:
    cell = io.StringIO(cell, newline=None).read().removesuffix("\n") + "\n"
    if cell.lstrip().startswith("%%") and not _PYTHON_CELL.match(cell):
        return "\n" * cell.count("\n")
    # IPython takes the indentation of a cell's first line off all its lines.
    first = re.match(r"(?:[ \t]*\n)*([ \t]*)", cell)
    if first and first[1]:
        cell = re.sub(f"(?m)^{first[1]}", "", cell)
    return "".join(_logical_lines(cell))


def _logical_lines(cell: str) -> Iterator[str]:
    start = 0
    while start < len(cell):
        end = cell.index("\n", start)
        if timed := _TIMED.match(cell, start, end):
            yield timed[1] + "pass;".ljust(len(timed[2]))
            start = timed.end()
            continue
        assigned, magic = _ASSIGNS_MAGIC.match(cell, start, end), _MAGIC.match(cell, start, end)
        stand_in = f"{assigned[0]}get_ipython()" if assigned else magic and f"{magic[1]}pass"
        if stand_in:
            while cell[end - 1] == "\\" and end + 1 < len(cell):
                end = cell.index("\n", end + 1)
            yield stand_in + "\n" * cell.count("\n", start, end + 1)
        else:
            end = _end_of_statement(cell, start)
            yield cell[start : end + 1]
        start = end + 1


def _end_of_statement(cell: str, start: int) -> int:
    depth = 0
    for token in TOKEN.finditer(cell, start):
        if token[0] == "\n" and depth <= 0:
            return token.start()
        depth += (token[0] in "([{") - (token[0] in ")]}")
    return len(cell) - 1
