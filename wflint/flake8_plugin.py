"""The flake8 door."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from flake8.exceptions import ExecutionError

from wflint.discovery import is_excluded
from wflint.errors import UsageError
from wflint.findings import Finding
from wflint.linter import Linter
from wflint.selection import FAMILY, Selection
from wflint.text import printable


class Plugin:
    """flake8 makes one of these for each file; those of one process share a linter."""

    _linter: ClassVar[Linter] = Linter(Selection())
    _named: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, tree: object, lines: list[str], filename: str) -> None:
        # `tree` is unused, but asking for it is what makes flake8 call a plugin once a file.
        self._lines = lines
        self._path = Path(os.path.abspath(filename))

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        chosen = [*(options.select or ()), *(options.extend_select or ())]
        ours = tuple(code for code in chosen if code.startswith(FAMILY) and code != FAMILY)
        cls._linter = Linter(Selection(extend_select=ours))
        cls._named = frozenset(
            os.path.abspath((options.stdin_display_name or "stdin") if name == "-" else name)
            for name in options.filenames or ["."]
        )
        # Only here, before flake8 starts its workers, can a plugin stop it with a single line.
        try:
            for path in cls._named:
                cls._linter.settings.for_folder(path)
        except UsageError as error:
            print(_describe(error), file=sys.stderr)
            raise SystemExit(2) from None

    def run(self) -> Iterator[tuple[int, int, str, type["Plugin"]]]:
        try:
            findings = self._findings()
        except UsageError as error:
            raise ExecutionError(_describe(error)) from None
        except Exception as error:
            # Raising would cost the user every other plugin's findings, in every file.
            yield 1, 0, printable(f"AWF001 internal error in wflint: {error!r}"), Plugin
            return
        for finding in findings:
            text = printable(f"{finding.code} {finding.message}")
            yield finding.location.line, finding.location.column - 1, text, Plugin

    def _findings(self) -> list[Finding]:
        path = self._path
        named = next((each for each in (path, *path.parents) if str(each) in self._named), path)
        if is_excluded(path, named, self._linter.settings):
            return []
        return self._linter.findings_before_noqa(path, "".join(self._lines))


def _describe(error: UsageError) -> str:
    return printable(f"wflint: error: {error}")
