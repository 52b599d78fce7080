"""Lets Python 3.11 parse type parameters and `type` statements, the commonest newer syntax.

One generic function would otherwise send a whole file to libcst, which takes many times as long.
"""

import ast
import re
from collections.abc import Iterator
from typing import Any

from wflint.source.tokens import STRING, TOKEN

# Comments and strings are matched only to be passed over.
_HEADER = re.compile(
    rf"""(?=[\#"'cdt]) (?: \#.* | {STRING}
    | \b(?P<keyword>def|class|type) [ \t]+ (?P<name>\w+) [ \t]* (?P<sign>[\[=]) )""",
    re.VERBOSE,
)
_OPENING = re.compile(r"[ \t]*\(")


def without_generics(text: str) -> str:
    """Every statement starts and ends at the offsets that it had."""
    pieces: list[str] = []
    position = 0
    for start, replacement in _edits(text):
        pieces += text[position:start], replacement
        position = start + len(replacement)
    return "".join([*pieces, text[position:]])


def _edits(text: str) -> Iterator[tuple[int, str]]:
    end = 0
    for header in _HEADER.finditer(text):
        if not header["keyword"] or header.start() < end:
            continue
        start, bracket = header.start(), header.start("sign")
        alias = header["name"] if header["keyword"] == "type" else None
        if header["sign"] == "=":
            yield start, alias.ljust(bracket - start) if alias else ""
            continue
        if not (end := _after_brackets(TOKEN.finditer(text, bracket))):
            return
        if not _are_type_parameters(text[bracket:end]):
            continue
        blank = re.sub(".", " ", text[bracket + 1 : end - 1])
        if alias:
            yield start, f"({alias}".ljust(header.end() - start) + f"{blank})"
        elif opening := _OPENING.match(text, end):
            yield bracket, f"({blank} {' ' * len(opening[0])}"
        elif header["keyword"] == "class":
            yield bracket, f"({blank})"


def _after_brackets(tokens: Iterator[re.Match[str]]) -> int:
    depth = 0
    for token in tokens:
        depth += (token[0] == "[") - (token[0] == "]")
        if token[0] == "]" and not depth:
            return token.end()
    return 0


def _are_type_parameters(text: str) -> bool:
    """Without their stars, they are written as a function's parameters are."""
    parameters = text[1:-1].replace("*", "")
    try:
        function: Any = ast.parse(f"def f({parameters}\n): pass").body[0]
    except (SyntaxError, ValueError, MemoryError):
        return False
    return bool(function.args.args) and not function.args.posonlyargs
