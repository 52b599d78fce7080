"""Finds the files that have certain words, so that no other need be parsed.

It may only err toward reading more: the answers must be those that reading every file would give.
"""

import os
import re
from collections.abc import Iterable, Mapping, Set

_WORD_BYTES = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
_ONLY_WORDS = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))
# Splitting a file into words costs about as much as searching it this many times.
_SEARCHES_BEFORE_SPLITTING = 24
_STAR_IMPORT = re.compile(rb"import[\s\\]*\*")
_ALIAS = rb"[\s\\]+(?:#.*\s+)*as\b"


def module_name(path: str) -> str:
    """The word by which a module is imported."""
    folder, name = os.path.split(path)
    return os.path.basename(folder) if name == "__init__.py" else name.removesuffix(".py")


class Prefilter:
    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._unread = {path: _searchable(path, content) for path, content in contents.items()}
        self._searches = 0
        self._words: dict[str, frozenset[bytes]] = {}
        self._files: dict[str, list[str]] = {}
        self._passing_on: dict[str, set[str]] = {}

    def take(self, paths: Iterable[str]) -> list[str]:
        """Those of the project's files that were not taken before."""
        taken = sorted(self._unread.keys() & paths)
        for path in taken:
            del self._unread[path]
            self._words.pop(path, None)
        return taken

    def having(self, *words: str) -> list[str]:
        """The files not yet taken that have all the words, of which the first is the rarest."""
        first, *others = words
        if first not in self._files:
            self._searches += 1
            self._files[first] = self._among(self._unread, first)
        found = [path for path in self._files[first] if path in self._unread]
        for word in others:
            found = self._among(found, word)
        return found

    def with_any(self, paths: Iterable[str], words: Set[str]) -> set[str]:
        """Those of some files not yet taken that have one of the words, or may get it by a star."""
        wanted = {word.encode() for word in words}
        return {
            path
            for path in paths
            if not wanted.isdisjoint(self._words.get(path) or self._split(path))
            or _STAR_IMPORT.search(self._unread[path])
        }

    def importing(self, module: str, names: Set[str]) -> set[str]:
        """The files not yet taken that could get one of the names from a module."""
        word = module_name(module)
        candidates = self.having(word)
        if module.endswith("__init__.py"):  # `from . import name` does not spell the package.
            inside = module.removesuffix("__init__.py")
            candidates += [path for path in self._unread if path.startswith(inside)]
        if module not in self._passing_on:
            renames = re.compile(re.escape(word.encode(errors="replace")) + _ALIAS)
            self._passing_on[module] = {
                path
                for path in candidates
                if _STAR_IMPORT.search(self._unread[path]) or renames.search(self._unread[path])
            }
        return self._passing_on[module].union(*(self._among(candidates, name) for name in names))

    def _among(self, paths: Iterable[str], word: str) -> list[str]:
        unread = self._unread
        if not word.isascii():  # Its bytes depend on the file's encoding.
            return [path for path in paths if not unread[path].isascii()]
        wanted = word.encode()
        if self._searches <= _SEARCHES_BEFORE_SPLITTING:
            paths = [path for path in paths if wanted in unread[path]]
        words = self._words
        return [path for path in paths if wanted in (words.get(path) or self._split(path))]

    def _split(self, path: str) -> frozenset[bytes]:
        words = self._words[path] = frozenset(self._unread[path].translate(_ONLY_WORDS).split())
        return words


def _searchable(path: str, content: bytes) -> bytes:
    if path.endswith(".ipynb"):  # JSON's escapes would run into the words after them.
        return re.sub(rb"\\[nrt]", b" ", content).replace(b"\\u", "\N{SECTION SIGN}".encode())
    # A file saved as UTF-16 must be found, so that the user is told of its encoding.
    return content.replace(b"\0", b"") if b"\0" in content else content
