"""Finds the files that have certain words, so that no other need be parsed.

It may only err toward reading more: the answers must be those that reading every file would give.
So a word is passed over only where what stands beside it shows that it cannot be the use sought.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from wflint.facts.values import is_a_test_file
from wflint.source.imports import module_name

_WORD_BYTES = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
_ONLY_WORDS = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))
# Splitting a file into words costs about as much as searching it this many times.
_SEARCHES_BEFORE_SPLITTING = 30
_SPACE = b" \t\f"
_AFTER_FROM = re.compile(rb"from(?=(?:[ \t\f]|\\\s*)+(\w+))")
_AFTER_IMPORT = re.compile(rb"import\b((?:[^\r\n\\#]++|\\\s*)*+)")
# At the start of a line, the dot may be on an earlier one.
_BEFORE_AN_ATTRIBUTE = (b".", b"'", b'"', b"\n", b"\r")
_STAR_IMPORT = re.compile(rb"import[\s\\]*\*")

# What may follow a word.
_ANYTHING = rb"\b"
_AN_ALIAS = rb"[\s\\]+(?:#.*\s+)*as\b"
_A_VALUE = rb"""(?:[\s\\]*(?:#|=(?!=))|["']+[\s\\)]*[#:\]])"""
_NO_SUBMODULE = rb"\b(?!(?:\.\w+)+ import\b)"  # `from app.db import x` gives nothing of `app`.


class Search(NamedTuple):
    """A way in which a file could use something that matters.

    - `package`: it is no test, and imports the package `name`.
    - `tested package`: it is a test that does so, and has one of the `words` if there are any.
    - `key`: it gives a value to the key or keyword `name`.
    - `attribute`: it is no test, reads the attribute `name`, and has all the `words`.
    - `module`: it gets one of the `words` from the module whose path is `name`.
    """

    kind: Literal["package", "tested package", "key", "attribute", "module"]
    name: str
    words: Sequence[str] = ()


class Prefilter:
    """`imports` gives the modules that each file may import."""

    def __init__(self, contents: Mapping[str, bytes], imports: Mapping[str, Sequence[str]]) -> None:
        self._unread = {path: _searchable(path, content) for path, content in contents.items()}
        self._code = {path for path in contents if not is_a_test_file(path)}
        self._tests = contents.keys() - self._code
        self._importers: dict[str, set[str]] = defaultdict(set)
        for path, imported in imports.items():
            for each in imported:
                self._importers[each].add(path)
        self._around: dict[str, set[str]] = {}
        self._searches = 0
        self._words: dict[str, frozenset[bytes]] = {}
        self._imported: dict[str, bytes] = {}
        self._has_a_star: dict[str, bool] = {}

    def take(self, searches: Iterable[Search], wanted: Iterable[str] = ()) -> list[str]:
        """The files that are found or wanted, and were not taken before."""
        taken = self._remove(wanted)
        for search in searches:
            self._searches += search[0] in ("attribute", "module")
            taken += self._remove(self._find(*search))
        return sorted(taken)

    def _remove(self, paths: Iterable[str]) -> list[str]:
        removed = [path for path in set(paths) if path in self._unread]
        for path in removed:
            del self._unread[path]
            self._words.pop(path, None)
        self._code.difference_update(removed)
        self._tests.difference_update(removed)
        return removed

    def _find(self, kind: str, name: str, words: Sequence[str]) -> list[str]:
        if kind == "package":
            return self._importing_package(self._code, name)
        if kind == "tested package":
            found = self._importing_package(self._tests, name)
            return self._with_any(found, words) if words else found
        if kind == "key":
            return self._having(self._unread, name, _A_VALUE)
        if kind == "attribute":
            found = self._having(self._code, name, before=_BEFORE_AN_ATTRIBUTE)
            for word in words:
                found = self._having(found, word)
            return found
        return self._importing_module(name, words)

    def _importing_package(self, paths: Iterable[str], package: str) -> list[str]:
        first, *others = package.split(".")
        wanted = f" {first} ".encode()
        found = [path for path in paths if wanted in self._imported_words(path)]
        for word in others:
            found = self._having(found, word)
        return found

    def _imported_words(self, path: str) -> bytes:
        """Those that may be a package that it imports, with spaces around them."""
        if path not in self._imported:
            content = self._unread[path]
            found = b"", *_AFTER_FROM.findall(content), *_AFTER_IMPORT.findall(content), b""
            self._imported[path] = b" ".join(found).translate(_ONLY_WORDS)
        return self._imported[path]

    def _importing_module(self, module: str, names: Sequence[str]) -> list[str]:
        # What the project's own code does is checked from its own roots, and not from its tests.
        allowed = self._unread.keys() if is_a_test_file(module) else self._code
        word, leading = module_name(module), self._leading_to(module) & allowed
        found = self._having(leading, word, _NO_SUBMODULE)
        renaming = self._having(found, word, _AN_ALIAS)
        # `from . import name` does not spell the package.
        found += filter(leading.__contains__, self._importers.get(module, ()))
        # A package has its modules as attributes, whoever imported them.
        around = self._leading_to_packages(os.path.dirname(module)) & allowed
        named = self._having(around - leading, word, _NO_SUBMODULE)
        found += self._having(named, word, _NO_SUBMODULE, _BEFORE_AN_ATTRIBUTE)
        found += self._with_any(named, ())
        return renaming + self._with_any(found, names)

    def _leading_to(self, module: str) -> set[str]:
        """The files that import a module, through any number of others."""
        found, pending = set[str](), [module]
        while pending:
            new = self._importers.get(pending.pop(), found) - found
            found |= new
            pending += new
        return found

    def _leading_to_packages(self, folder: str) -> set[str]:
        """As `_leading_to`, for a folder and those around it."""
        if folder not in self._around:
            outer = os.path.dirname(folder)
            self._around[folder] = self._leading_to(folder).union(
                self._leading_to(os.path.join(folder, "__init__.py")),
                self._leading_to_packages(outer) if outer != folder else (),
            )
        return self._around[folder]

    def _with_any(self, paths: Sequence[str], names: Sequence[str]) -> list[str]:
        """Those that have one of the names, or may get it by a star."""
        for path in set(paths) - self._has_a_star.keys():
            self._has_a_star[path] = bool(_STAR_IMPORT.search(self._unread[path]))
        found = [path for path in paths if self._has_a_star[path]]
        return found + [each for name in names for each in self._having(paths, name, _NO_SUBMODULE)]

    def _having(
        self,
        paths: Iterable[str],
        word: str,
        after: bytes = _ANYTHING,
        before: tuple[bytes, ...] = (),
    ) -> list[str]:
        """Those in which the word comes before the pattern `after`, and after one of `before`."""
        unread, wanted = self._unread, word.encode(errors="replace")
        if not word.isascii():  # Its bytes depend on the file's encoding.
            return [path for path in paths if not unread[path].isascii()]
        if self._searches <= _SEARCHES_BEFORE_SPLITTING:
            found = [path for path in paths if wanted in unread[path]]
        else:
            words = self._words
            found = [path for path in paths if wanted in (words.get(path) or self._split(path))]
        if not found:
            return []
        pattern = re.compile(re.escape(wanted) + after)
        return [
            path
            for path in found
            if any(not before or each in before for each in _lead_ins(pattern, unread[path]))
        ]

    def _split(self, path: str) -> frozenset[bytes]:
        words = self._words[path] = frozenset(self._unread[path].translate(_ONLY_WORDS).split())
        return words


def _lead_ins(pattern: re.Pattern[bytes], content: bytes) -> Iterator[bytes]:
    """For each match that starts a word, the last byte before it that is no space."""
    for match in pattern.finditer(content):
        end = match.start()
        if not end or content[end - 1] not in _WORD_BYTES:
            while end and content[end - 1] in _SPACE:
                end -= 1
            yield content[end - 1 : end] or b"\n"


def _searchable(path: str, content: bytes) -> bytes:
    if path.endswith(".ipynb"):  # JSON's escapes would run into the words after them.
        return re.sub(rb"\\[nrt]", b" ", content).replace(b"\\u", "\N{SECTION SIGN}".encode())
    # A file saved as UTF-16 must be found, so that the user is told of its encoding.
    return content.replace(b"\0", b"") if b"\0" in content else content
