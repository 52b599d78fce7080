"""A file's text in rough blocks, to tell without parsing which of its names lead to which."""

import keyword
import re
from collections.abc import Iterator, Mapping, Set
from functools import cached_property

# Whoever names a class larger than this is unlikely to mean its one method that pauses.
_MAX_METHODS = 100
_PROSE = re.compile(r'"""(?s:.*?)"""|' r"'''(?s:.*?)'''|#(?<!\S#) .*")
_STATEMENT = re.compile(r"\n(?=[^\s#)\]}])")
_INDENT = re.compile(r":[ \t]*\n+([ \t]+)\S")
_DEFINITION = re.compile(r"(?:def|class) +(\w+)")
_WORD = re.compile(r"\w+")
_ALIAS = re.compile(r"\b(\w+) as (\w+)")
_TARGET = re.compile(r"^[ \t]*(\w+)(?=[.\[:])|\b(\w+)(?=(?:, *\w+){0,9} [+|]?= )|^(\w+)=", re.M)
_ATTRIBUTE = re.compile(r"(?:self|cls)\.(\w+)(?:: [^=\n]+)? ?=(?!=)|global (\w+)")


class Block:
    """A statement of the module, or a method, whose `owner` is the name that stands for it."""

    def __init__(
        self, text: str, aliases: Mapping[str, str], owner: set[str] | None = None
    ) -> None:
        self.words = set(_WORD.findall(text))
        originals = [aliases[alias] for alias in self.words & aliases.keys()]
        self.words.update(originals)
        self.text = text + "".join(f"\n{name}(" for name in originals)
        """It shows a call of each name that it uses under an alias."""
        self._owner = owner

    @cached_property
    def names(self) -> set[str]:
        """The module's variables that it defines or changes."""
        if self._owner is not None:
            return self._owner
        if self.text.startswith(("@", "def ", "async def ")):
            return set(_DEFINITION.findall(self.text)[:1])
        return _found(_TARGET, self.text) | _found(_DEFINITION, self.text)

    @cached_property
    def members(self) -> set[str]:
        """The methods, attributes and globals that it defines."""
        methods = _DEFINITION.findall(self.text)[:1] if self._owner is not None else ()
        return _found(_ATTRIBUTE, self.text).union(methods)


def split(content: bytes) -> list[Block]:
    text = _PROSE.sub("", b"\n".join(content.splitlines()).decode("utf-8-sig", "replace"))
    aliases = {
        alias: name
        for line in text.split("\n")
        if " as " in line and not line.rstrip().endswith(":")
        for name, alias in _ALIAS.findall(line)
    }
    found = [Block(f"{alias} = {name}", {}) for alias, name in aliases.items()]
    for head, statement in _with_decorators(_STATEMENT.split(text)):
        if head.startswith("class ") and (name := _DEFINITION.match(head)):
            indent = match[1] if (match := _INDENT.search(head)) else ""
            members = re.split(rf"\n{indent}(?=@|def |async def )", statement)
            owner = {name[1]} if len(members) <= _MAX_METHODS else set()
            found += (Block(each, aliases, owner) for _, each in _with_decorators(members))
        elif not head.startswith(("import ", "from ")):
            found.append(Block(statement, aliases))
    return found


def leading_to(names: Set[str], blocks: list[Block]) -> list[Block]:
    """The blocks that mention one of the names, or a name that such a block defines."""
    found: list[Block] = []
    while names:
        new = [block for block in blocks if not names.isdisjoint(block.words)]
        blocks = [block for block in blocks if names.isdisjoint(block.words)]
        found += new
        names = {name for block in new for name in block.names | block.members} - {"__init__"}
    return found


def _with_decorators(pieces: list[str]) -> Iterator[tuple[str, str]]:
    """Each piece that is no decorator: alone, and after the decorators that come before it."""
    start = 0
    for end, piece in enumerate(pieces, start=1):
        if not piece.startswith("@") or end == len(pieces):
            yield piece, "\n".join(pieces[start:end])
            start = end


def _found(pattern: re.Pattern[str], text: str) -> set[str]:
    names = (match[match.lastindex or 0] for match in pattern.finditer(text))
    return {name for name in names if not keyword.iskeyword(name)}
