"""The one way in for every door: a file goes in, and its findings come out."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from wflint.findings import Finding, Location
from wflint.outline import Outline
from wflint.source.file import Unreadable
from wflint.source.limits import with_deep_stack
from wflint.source.project import Continuity, Files, Project, as_bytes

if TYPE_CHECKING:
    from wflint.analysis import Analysis


class Checker:
    """Checks files as they stand now: it reads each once. `buffers` stand in for the disk."""

    def __init__(
        self, buffers: Mapping[Path, bytes | str] = {}, continuity: Continuity | None = None
    ) -> None:
        self._files = Files(buffers, continuity)
        self._projects: dict[tuple[Path, ...], Project] = {}
        self._analyses: dict[Project, Analysis] = {}

    def check(
        self, path: Path, src: tuple[Path, ...], source: bytes | str | None = None
    ) -> list[Finding]:
        """Every finding in the file at an absolute path, before any setting or `# noqa`."""
        name = str(path)
        project = self._project(src)
        try:
            content = self._files.read(name) if source is None else as_bytes(source)
            is_news = source is not None or not project.has_searched(name)
            if not content:
                return []
            if source is not None:
                self._files.give(name, source)
            return with_deep_stack(lambda: self._analyse(project, name))
        except Unreadable as error:
            location = Location(path, error.line, error.column, error.line, error.column + 1)
            return [Finding(location, "AWF001", f"the file cannot be checked: {error}")]

    def outline(self, path: Path, src: tuple[Path, ...]) -> Outline:
        """The shapes of the file's workflows; none if it cannot be read."""
        name, project = str(path), self._project(src)
        from wflint.analysis import StopGap
        from wflint.extraction import outline

        try:
            return with_deep_stack(lambda: outline(StopGap(project), name))
        except Unreadable:
            return Outline()

    def lines(self, path: Path) -> list[str]:
        """The file's physical lines, without their ends; none if it cannot be decoded."""
        try:
            return self._files.source(str(path)).text.removesuffix("\n").split("\n")
        except Unreadable:
            return []

    def _project(self, src: tuple[Path, ...]) -> Project:
        if src not in self._projects:
            self._projects[src] = Project(self._files, src, ())
        return self._projects[src]

    def _analyse(self, project: Project, path: str) -> list[Finding]:
        from wflint.analysis import Analysis  # Most runs over most files never get this far.

        project.parsed(path)
        if project not in self._analyses:
            self._analyses[project] = Analysis(project)
        try:
            return self._analyses[project].findings(path)
        except RecursionError:
            raise Unreadable("it is nested too deeply") from None
