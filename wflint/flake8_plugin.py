"""The entry point for flake8."""

import argparse
import contextlib
import multiprocessing
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar, TypeAlias

from flake8.discover_files import expand_paths
from flake8.exceptions import ExecutionError

from wflint.errors import UsageError
from wflint.findings import UNREADABLE, unsilenced
from wflint.selection import FAMILY, Selection
from wflint.session import Cache, Session, usable_cores
from wflint.text import printable

Reports: TypeAlias = dict[Path, list[tuple[int, int, str]]]


class _Run:
    """One run of flake8. All its files are checked at once, before it starts its own workers."""

    def __init__(self, options: argparse.Namespace) -> None:
        chosen = [*(options.select or ()), *(options.extend_select or ())]
        ours = tuple(code for code in chosen if code.startswith(FAMILY) and code != FAMILY)
        self._selection = Selection(extend_select=ours)
        self._options = options
        self._named = frozenset(
            os.path.abspath((options.stdin_display_name or "stdin") if name == "-" else name)
            for name in options.filenames or ["."]
        )
        self._session = Session(self._selection, cache=Cache.of_user(), jobs=self._jobs())
        for path in self._named:
            self._session.settings.for_folder(path)
        self._reports: Reports = {}
        # Whatever goes wrong here does so again, and is told, in the file that it concerns.
        with contextlib.suppress(Exception):
            self._reports = self._check(self._session, self._files())

    def reports(self, path: Path, lines: list[str]) -> list[tuple[int, int, str]]:
        text = "".join(lines)
        if path in self._reports and text == self._session.text(path):
            return self._reports[path]
        session = Session(self._selection, {path: text}, previous=self._session)
        return self._check(session, [path])[path]

    def _jobs(self) -> int:
        # Where workers are not forked, each makes a run of its own, which finds the cache filled.
        if multiprocessing.current_process().daemon:
            return 1
        return usable_cores() if self._options.jobs.is_auto else self._options.jobs.n_jobs

    def _files(self) -> list[Path]:
        options = self._options
        if "-" in options.filenames:
            return []
        names = expand_paths(
            paths=options.filenames,
            stdin_display_name=options.stdin_display_name,
            filename_patterns=options.filename,
            exclude=(*options.exclude, *options.extend_exclude),
        )
        return [Path(os.path.abspath(name)) for name in names]

    def _check(self, session: Session, paths: Iterable[Path]) -> Reports:
        reports: Reports = {path: [] for path in paths}
        included = [path for path in reports if not session.is_excluded(path, self._as_named(path))]
        findings, failures = session.check_before_noqa(included)
        if not self._options.disable_noqa:
            # flake8 reads the comment on a finding's own line, but not where it once was.
            findings = unsilenced(
                findings,
                lambda finding, at: at != finding.location and session.has_noqa(finding, at),
            )
        for finding in findings:
            if (at := finding.location).path in reports:
                reports[at.path].append((at.line, at.column - 1, f"{finding.code} {finding.text}"))
        for path, error in failures:
            if path in reports:
                reports[path].append((1, 0, _internal(error)))
            else:  # flake8 reports only in the files that it checks.
                reports[included[0]].append((1, 0, _internal(f"{path}: {error}")))
        return reports

    def _as_named(self, path: Path) -> Path:
        return next((each for each in (path, *path.parents) if str(each) in self._named), path)


class Plugin:
    """flake8 makes one of these for each file."""

    _run: ClassVar[_Run]

    def __init__(self, tree: object, lines: list[str], filename: str) -> None:
        # `tree` is unused, but asking for it is what makes flake8 call a plugin once a file.
        self._lines = lines
        self._path = Path(os.path.abspath(filename))

    @classmethod
    def parse_options(cls, options: argparse.Namespace) -> None:
        # Only here, before flake8 starts its workers, can a plugin stop it with a single line.
        try:
            cls._run = _Run(options)
        except UsageError as error:
            print(_describe(error), file=sys.stderr)
            raise SystemExit(2) from None

    def run(self) -> Iterator[tuple[int, int, str, type["Plugin"]]]:
        try:
            reports = self._run.reports(self._path, self._lines)
        except UsageError as error:
            raise ExecutionError(_describe(error)) from None
        except Exception as error:
            # Raising would cost the user every other plugin's findings, in every file.
            reports = [(1, 0, _internal(repr(error)))]
        for line, column, text in reports:
            yield line, column, printable(text), Plugin


def _internal(error: str) -> str:
    return f"{UNREADABLE} internal error in wflint: {error}"


def _describe(error: UsageError) -> str:
    return printable(f"wflint: error: {error}")
