"""The open files, their findings, and which of those are out of date."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from wflint.cells import Cells
from wflint.findings import Failure, Finding
from wflint.session import Cache, Session


class Checked(NamedTuple):
    findings: list[Finding]
    """Those with any of their places in the file."""
    lines: Callable[[Path], list[str]]
    """Of any file, as the check saw it."""
    cells: Cells = Cells()
    failures: Sequence[Failure] = ()


class Workspace:
    """Any change makes every open file stale. The session redoes only what the change touches."""

    def __init__(self, cache: Cache | None) -> None:
        self.buffers: dict[Path, str] = {}
        self.stale: list[Path] = []
        """The open files to check again, most urgent first."""
        self._session = Session(cache=cache)
        self._last_final: dict[Path, Session] = {}
        self._previews: dict[Path, Session] = {}
        """Of the open files whose findings are not final yet."""
        self._has_changed = False

    def edit(self, path: Path, text: str) -> None:
        self.buffers = {path: text} | {**self.buffers, path: text}
        self._note_change()

    def close(self, path: Path) -> None:
        del self.buffers[path]
        self._last_final.pop(path, None)
        self._note_change()

    def notice_disk(self) -> None:
        """Looks for changes in the files, folders and settings that the last checks read.

        Editors can report these, but several do not, and none does outside its own folders.
        """
        if self.buffers and not self._has_changed and self._session.is_out_of_date():
            self._note_change()

    def check(self, path: Path, root: Path) -> Checked:
        """An open file's findings, as a check of `root` gives them. Raises UsageError."""
        self.stale = [each for each in self.stale if each != path]
        session = self.session()
        if session.is_excluded(path, root):
            return Checked([], session.lines, session.cells)
        earlier = self._last_final.get(path)
        if preview := earlier and session.preview(path, earlier):
            session = self._previews[path] = preview
        else:
            self._last_final[path] = session
        findings, failures = session.check([path])
        return Checked(findings, session.lines, session.cells, failures)

    @property
    def has_previews(self) -> bool:
        return bool(self._previews)

    def advance(self, may_go_on: Callable[[], bool]) -> None:
        """Does a little toward a file's final findings. It is stale again once they are near."""
        path = next(iter(self._previews))
        if not self.session().advance(path, may_go_on):
            del self._previews[path]
            self.stale.append(path)

    def session(self, path: Path | None = None) -> Session:
        """One that sees the buffers as they are, and answers quickly about `path`."""
        if path in self._previews:
            return self._previews[path]
        if self._has_changed:
            self._session = Session(buffers=self.buffers, previous=self._session)
            self._has_changed = False
        return self._session

    def _note_change(self) -> None:
        self._has_changed = True
        self._previews.clear()
        self.stale = list(self.buffers)
