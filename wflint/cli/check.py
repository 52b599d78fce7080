"""`wflint check`."""

import argparse
import atexit
import gc
import os
import sys
from pathlib import Path

from wflint.cli.status import Exit, complain, warn
from wflint.errors import UsageError
from wflint.report import Report, render
from wflint.selection import Selection, known_prefixes
from wflint.session import Cache, Session, usable_cores
from wflint.text import display_path


def run(arguments: argparse.Namespace) -> Exit:
    _collect_garbage_rarely()
    failures: list[str] = []
    overrides = _selection(arguments)
    buffers = _read_stdin(arguments.paths, arguments.stdin_filename)
    cache = None if arguments.no_cache else Cache.of_user()
    session = Session(overrides, buffers, cache=cache, jobs=arguments.jobs or usable_cores())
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
    report = Report(
        findings, len(files), session.lines, _wants_colour(), sys.stdout.encoding, session.cells
    )
    if arguments.format == "full":
        report = report._replace(coverage=session.coverage(files))
    sys.stdout.write(render(arguments.format, report))
    if failures:
        return Exit.ERROR
    return Exit.FINDINGS if findings and not arguments.exit_zero else Exit.CLEAN


def _collect_garbage_rarely() -> None:
    """Modules and syntax trees are many objects and no garbage, so searching them is wasted."""
    gc.set_threshold(200_000)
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
