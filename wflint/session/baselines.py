"""Holds findings against the baseline of the file that they are in."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from wflint.baseline import Baseline, Entry, parse
from wflint.errors import UsageError
from wflint.findings import UNREADABLE, Finding
from wflint.session.disk import Disk
from wflint.source.file import Unreadable
from wflint.text import display_path


class BaselineResult(NamedTuple):
    """How one baseline compares with the findings of a check."""

    file: Path
    known: Collection[Finding]
    kept: list[Entry]
    """Those that still match, or that are of files which were not checked."""
    stale: list[Entry]


def compare_with_baseline(
    file: Path,
    findings: Collection[Finding],
    checked: Collection[Path],
    disk: Disk,
    text_of: Callable[[Path], str | None],
) -> BaselineResult:
    """`findings` are all that the files' projects have, so that naming files changes nothing."""
    content = disk.read(str(file))
    if isinstance(content, Unreadable):
        raise UsageError(
            f"{display_path(file)}: the baseline cannot be read: {content}; "
            "--write-baseline makes one"
        )
    baseline = Baseline(file, text_of)
    known, unmatched = baseline.compare(parse(content, file), findings)
    # A syntax error hides a file's other findings, but does not mend them.
    judged = {*checked} - {each.location.path for each in findings if each.code == UNREADABLE}
    kept, stale = list(known.values()), list[Entry]()
    for entry in unmatched:
        path = baseline.path_of(entry)
        (stale if path in judged or not disk.exists(str(path)) else kept).append(entry)
    return BaselineResult(file, known.keys(), kept, stale)
