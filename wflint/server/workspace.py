"""The open files, their findings, and which of those are out of date."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from wflint.discovery import is_excluded
from wflint.findings import Finding
from wflint.linter import Linter
from wflint.selection import Selection
from wflint.source import syntax
from wflint.source.project import Continuity

_SPARE_TREES = 100

Stamp = tuple[int, int, int] | None


class Checked(NamedTuple):
    findings: list[Finding]
    lines: Callable[[Path], list[str]]
    """Of any file, as the check saw it."""


class Workspace:
    def __init__(self) -> None:
        self.buffers: dict[Path, str] = {}
        self.stale: list[Path] = []
        """The open files to check again, most urgent first."""
        self._inputs: dict[Path, dict[str, Stamp]] = {}
        self._trees: dict[str, syntax.Module] = {}

    def edit(self, path: Path, text: str) -> None:
        if path not in self.buffers:
            self._invalidate(path.parent)  # An import may find a file that was never saved.
        self.buffers[path] = text
        self._invalidate(path)
        self.stale = [path, *(each for each in self.stale if each != path)]

    def close(self, path: Path) -> None:
        self.buffers.pop(path, None)
        self._inputs.pop(path, None)
        self.stale = [each for each in self.stale if each != path]
        self._invalidate(path)
        self._invalidate(path.parent)

    def notice_disk(self) -> None:
        """Looks for changes in the files, folders and settings that the last checks read.

        Editors can report these, but several do not, and none does outside its own folders.
        """
        now = {name: _stamp(name) for name in set().union(*self._inputs.values())}
        for path, inputs in self._inputs.items():
            if path not in self.stale and not inputs.items() <= now.items():
                self.stale.append(path)

    def check(self, path: Path, root: Path) -> Checked:
        """An open file's findings, as a check of `root` gives them. Raises UsageError."""
        self.stale = [each for each in self.stale if each != path]
        inputs = self._inputs[path] = {}

        def note(name: str) -> None:
            if name not in inputs:
                inputs[name] = _stamp(name)

        for folder in path.parents:
            note(str(folder / "pyproject.toml"))
        linter = self.linter(note)
        findings = [] if is_excluded(path, root, linter.settings) else linter.findings(path)
        return Checked(findings, linter.lines)

    def linter(self, on_read: Callable[[str], None] = lambda name: None) -> Linter:
        """One that sees the buffers and the disk as they are, and parses only what has changed."""
        needed = set().union(*self._inputs.values(), map(str, self.buffers))
        for name in [name for name in self._trees if name not in needed][:-_SPARE_TREES]:
            del self._trees[name]
        return Linter(Selection(), self.buffers, Continuity(self._trees, on_read))

    def _invalidate(self, changed: Path) -> None:
        self.stale += [
            path
            for path, inputs in self._inputs.items()
            if str(changed) in inputs and path not in self.stale
        ]


def _stamp(name: str) -> Stamp:
    try:
        status = os.stat(name)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
