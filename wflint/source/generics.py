"""Lets Python 3.11 parse type parameters and `type` statements, the commonest newer syntax.

One generic function would otherwise send a whole file to libcst, which takes many times as long.
"""

import re
from collections.abc import Iterator

from wflint.source.tokens import TOKEN

_MAY_BE_GENERIC = re.compile(r"(?:def|class)[ \t]+\w+[ \t]*\[|type[ \t]+\w+[ \t]*[\[=]")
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
    headers = {match.start(): match for match in _MAY_BE_GENERIC.finditer(text)}
    tokens = TOKEN.finditer(text)
    for token in tokens if headers else ():
        if not (header := headers.get(token.start())):
            continue
        start, bracket = header.start(), header.end() - 1
        alias = header[0][4:-1].strip() if token[0] == "type" else None
        if alias and text[bracket] == "=":
            yield start, alias.ljust(bracket - start)
            continue
        end = _after_brackets(tokens)
        if not _are_type_parameters(text[bracket:end]):
            continue
        blank = re.sub(".", " ", text[bracket + 1 : end - 1])
        if alias:
            yield start, f"({alias}".ljust(header.end() - start) + f"{blank})"
        elif opening := _OPENING.match(text, end):
            yield bracket, f"({blank} {' ' * len(opening[0])}"
        elif token[0] == "class":
            yield bracket, f"({blank})"


def _after_brackets(tokens: Iterator[re.Match[str]]) -> int:
    depth = 0
    for token in tokens:
        depth += (token[0] == "[") - (token[0] == "]")
        if token[0] == "]" and not depth:
            return token.end()
    return 0


def _are_type_parameters(text: str) -> bool:
    from wflint.source.newer import parse_libcst

    return bool(text) and parse_libcst(f"class C{text}: pass") is not None
