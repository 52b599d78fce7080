"""What every door reports: a file's findings after its settings and `# noqa` comments."""

from collections.abc import Mapping
from pathlib import Path

from wflint.checker import Checker
from wflint.findings import Finding
from wflint.outline import Outline
from wflint.selection import Selection, is_enabled
from wflint.settings import SettingsFinder
from wflint.source.project import Continuity


class Linter:
    """One run. It reads each file once, so make a new one when files or settings change.

    `overrides` come before the settings' own selection; `buffers` stand in for files on disk.
    """

    def __init__(
        self,
        overrides: Selection,
        buffers: Mapping[Path, bytes | str] | None = None,
        continuity: Continuity | None = None,
    ) -> None:
        self.settings = SettingsFinder()
        self._overrides = overrides
        self._checker = Checker(buffers or {}, continuity)

    def findings(self, path: Path, source: bytes | str | None = None) -> list[Finding]:
        """The findings to report for an absolute `path`. Raises UsageError on bad settings."""
        selected = self.findings_before_noqa(path, source)
        if not selected:
            return []

        from wflint.noqa import unsuppressed

        return unsuppressed(selected, self.lines(path))

    def findings_before_noqa(self, path: Path, source: bytes | str | None = None) -> list[Finding]:
        """As `findings`, for a host that reads the comments itself."""
        settings = self.settings.for_file(path)
        found = self._checker.check(path, settings.src, source)
        if not found:
            return []
        ignored = settings.ignored_in(path)
        return [
            finding
            for finding in found
            if is_enabled(finding.code, self._overrides, settings.selection)
            and not finding.code.startswith(ignored)
        ]

    def outline(self, path: Path) -> Outline:
        """The shapes of the workflows in a file."""
        return self._checker.outline(path, self.settings.for_file(path).src)

    def lines(self, path: Path) -> list[str]:
        """The physical lines of a file as this run saw it."""
        return self._checker.lines(path)
