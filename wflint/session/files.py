"""The content of files, with an editor's buffers standing in for the disk."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from wflint.session.disk import Disk
from wflint.source.file import SourceFile, Unreadable, is_notebook

if TYPE_CHECKING:
    from wflint.source import syntax

_PARSED_CHARACTERS_KEPT = 12_000_000

Buffers: TypeAlias = Mapping[Path, bytes | str]


class Trees:
    """The last parse of each file, for as many files as memory allows."""

    def __init__(self) -> None:
        self._trees: dict[str, tuple[str, syntax.Module | Unreadable, int]] = {}
        self._characters = 0

    def parsed(self, path: str, files: "Files") -> "syntax.Module":
        from wflint.source.parse import parse  # libcst takes longer to import than a warm check.

        digest, tree, size = self._trees.pop(path, (None, None, 0))
        self._characters -= size
        if tree is None or digest != files.digest(path):
            try:
                tree, size = parse(files.source(path)), len(files.content(path))
            except Unreadable as error:
                tree, size = error, 0
        while self._trees and self._characters > _PARSED_CHARACTERS_KEPT:
            self._characters -= self._trees.pop(next(iter(self._trees)))[2]
        self._trees[path] = files.digest(path), tree, size  # The last is the most recently used.
        self._characters += size
        if isinstance(tree, Unreadable):
            raise tree.with_traceback(None)
        return tree

    def forget(self, path: str) -> None:
        if path in self._trees:
            self._characters -= self._trees.pop(path)[2]


class Files:
    """One state of the files. Paths are absolute."""

    def __init__(self, disk: Disk, buffers: Buffers, trees: Trees) -> None:
        self.buffers = buffers
        self._disk = disk
        self._trees = trees
        self._real_folder = functools.cache(os.path.realpath)
        # An editor may reach a file through a link that the imports do not go through.
        self._buffers = {self._real(str(path)): content for path, content in buffers.items()}
        self._digests: dict[str, str] = {}

    def content(self, path: str) -> bytes | str:
        """Empty if the file cannot be read."""
        content = self._read(path)
        return b"" if isinstance(content, Unreadable) else content

    def encoded(self, path: str) -> bytes:
        """For searching and hashing, which need no more than the ASCII to be right."""
        content = self.content(path)
        return content.encode(errors="surrogatepass") if isinstance(content, str) else content

    def code(self, path: str) -> bytes:
        """As `encoded`, but of a notebook that can be read, only its code."""
        if is_notebook(path):
            with contextlib.suppress(Unreadable):
                return self.source(path).text.encode(errors="surrogatepass")
        return self.encoded(path)

    def error(self, path: str) -> Unreadable | None:
        content = self._read(path)
        return content if isinstance(content, Unreadable) else None

    def digest(self, path: str) -> str:
        """Differs whenever the content does, or the reason why there is none."""
        if path not in self._digests:
            content = self._read(path)
            if isinstance(content, Unreadable):
                return str(content)
            # Text is past decoding, so a coding line means nothing to it.
            kind = "text " if isinstance(content, str) and not content.isascii() else ""
            self._digests[path] = kind + hashlib.sha256(self.encoded(path)).hexdigest()[:32]
        return self._digests[path]

    def source(self, path: str) -> SourceFile:
        """Raises `Unreadable`."""
        if error := self.error(path):
            raise error.with_traceback(None)
        return SourceFile(Path(path), self.content(path))

    def text(self, path: str) -> str | None:
        """With every line ending in `\\n`. None if the file cannot be decoded."""
        try:
            return self.source(path).text
        except Unreadable:
            return None

    def lines(self, path: str) -> list[str]:
        """The physical lines of a file, without their ends."""
        text = self.text(path)
        return [] if text is None else text.removesuffix("\n").split("\n")

    def parsed(self, path: str) -> "syntax.Module":
        """Raises `Unreadable`."""
        return self._trees.parsed(path, self)

    def listing(self, folder: str) -> frozenset[str]:
        names = self._disk.listing(folder)
        if not self._buffers:
            return names
        real = self._real_folder(folder)
        unsaved = (name for parent, name in map(os.path.split, self._buffers) if parent == real)
        return names.union(unsaved)

    def _read(self, path: str) -> bytes | str | Unreadable:
        buffer = self._buffers.get(self._real(path)) if self._buffers else None
        return self._disk.read(path) if buffer is None else buffer

    def _real(self, path: str) -> str:
        folder, _, name = path.rpartition(os.sep)
        return f"{self._real_folder(folder or os.sep).rstrip(os.sep)}{os.sep}{name}"
