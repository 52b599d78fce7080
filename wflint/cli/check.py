"""`wflint check`."""

import argparse
import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Literal

from wflint.cli.progress import progress_line
from wflint.cli.status import Exit, complain, warn
from wflint.errors import UsageError
from wflint.findings import SEVERITIES, Finding
from wflint.report import Report, render
from wflint.selection import Selection, known_prefixes
from wflint.session import Cache, Session, garbage, usable_cores
from wflint.text import count, display_path


def run(arguments: argparse.Namespace) -> Exit:
    _collect_garbage_rarely()
    failures: list[str] = []
    buffers = _read_stdin(arguments.paths, arguments.stdin_filename)
    _refuse_conflicts(arguments, is_stdin=bool(buffers))
    with progress_line() as progress:
        session = Session(
            _selection(arguments),
            buffers,
            cache=None if arguments.no_cache else Cache.of_user(),
            jobs=arguments.jobs or usable_cores(),
            baseline=_baseline(arguments),
            progress=progress,
        )
        files = list(buffers) or session.find_files(
            arguments.paths or ["."],
            on_error=lambda error: failures.append(f"{error.filename}: {error.strerror}"),
        )
        findings, internal = session.check(files)
    failures += (f"{display_path(path)}: internal error: {error}" for path, error in internal)

    named = {Path(os.path.abspath(name)) for name in arguments.paths}.intersection(files)
    for path in sorted(named - {finding.location.path for finding in findings}):
        if reason := session.why_skipped(path):
            warn(f"{display_path(path)} is skipped: {reason}")
            files.remove(path)
    for failure in failures:
        complain(failure)
    if arguments.write_baseline or arguments.add_noqa:
        findings = _accept(arguments, session, files, findings)
    else:
        _mention_stale_entries(session, files)
        _print(arguments, session, files, findings)
    if failures:
        return Exit.ERROR
    is_failed = any(_fails(finding, arguments, session) for finding in findings)
    return Exit.FINDINGS if is_failed and not arguments.exit_zero else Exit.CLEAN


def _refuse_conflicts(arguments: argparse.Namespace, *, is_stdin: bool) -> None:
    if arguments.add_noqa and is_stdin:
        raise UsageError("--add-noqa changes files, so it cannot read stdin")
    if arguments.statistics and arguments.format not in ("full", "concise", "json"):
        raise UsageError(f"--statistics is given as text or JSON, not as {arguments.format}")


def _baseline(arguments: argparse.Namespace) -> Path | Literal["settings"] | None:
    if file := arguments.write_baseline:
        return file if file.exists() and file.stat().st_size else None
    return arguments.baseline or "settings"


def _accept(
    arguments: argparse.Namespace, session: Session, files: list[Path], findings: list[Finding]
) -> list[Finding]:
    """Returns those that are left, having shown them."""
    from wflint.cli import adopting

    if arguments.write_baseline:
        adopting.write_baseline(arguments.write_baseline, session, files, findings)
        return []
    if left := adopting.add_noqa(session, files, findings):
        _print(arguments, session, files, left)
    return left


def _mention_stale_entries(session: Session, files: list[Path]) -> None:
    for file, _, _, stale in session.baseline_results(files):
        if stale:
            name = display_path(file)
            listed = ", ".join(dict.fromkeys(f"{each.code} in {each.path}" for each in stale[:3]))
            warn(
                f"{name} lists {count(len(stale), 'finding')} that the code no longer has "
                f"({listed}{', ...' if stale[3:] else ''}); --write-baseline {name} updates it"
            )


def _print(
    arguments: argparse.Namespace, session: Session, files: list[Path], findings: list[Finding]
) -> None:
    if arguments.statistics:
        from wflint.report import statistics

        sys.stdout.write(statistics.render(arguments.format, findings))
        return
    report = Report(
        findings, len(files), session.lines, _wants_colour(), sys.stdout.encoding, session.cells
    )
    if arguments.format == "full":
        report = report._replace(
            coverage=session.coverage(files), in_baseline=_count_in_baseline(session, files)
        )
    sys.stdout.write(render(arguments.format, report))
    if arguments.format == "github" and (summary := os.getenv("GITHUB_STEP_SUMMARY")):
        from wflint.report.github import job_summary

        with open(summary, "a", encoding="utf-8") as file:
            file.write(job_summary(report))


def _count_in_baseline(session: Session, files: list[Path]) -> int:
    named = set(files)
    known = (finding for each in session.baseline_results(files) for finding in each.known)
    return sum(finding.location.path in named for finding in known)


def _fails(finding: Finding, arguments: argparse.Namespace, session: Session) -> bool:
    least = arguments.fail_on or session.settings.for_file(finding.location.path).fail_on
    return SEVERITIES.index(finding.severity) >= SEVERITIES.index(least)


def _collect_garbage_rarely() -> None:
    garbage.collect_rarely()
    atexit.register(gc.freeze)


def _selection(arguments: argparse.Namespace) -> Selection:
    select, extend_select, ignore = (
        known_prefixes(codes) if codes else ()
        for codes in (arguments.select, arguments.extend_select, arguments.ignore)
    )
    return Selection(select or None, extend_select, ignore)


def _read_stdin(paths: list[str], filename: str | None) -> dict[Path, bytes]:
    """The file that stdin stands for, with its content; empty if the command names none."""
    if "-" not in paths and filename is None:
        return {}
    if paths not in ([], ["-"]):
        raise UsageError("check either stdin or paths, not both")
    return {Path(os.path.abspath(filename or "stdin")): sys.stdin.buffer.read()}


def _wants_colour() -> bool:
    return sys.stdout.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
