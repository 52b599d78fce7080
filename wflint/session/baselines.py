"""Holds findings against the baseline of the file that they are in."""

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from wflint import baseline
from wflint.baseline import Entry
from wflint.errors import UsageError
from wflint.findings import Finding
from wflint.session.disk import Disk
from wflint.source.file import Unreadable
from wflint.text import display_path


class Standing(NamedTuple):
    """How one baseline compares with the findings of a check."""

    file: Path
    known: Collection[Finding]
    kept: list[Entry]
    """Those that still match, or that are of files which were not checked."""
    stale: list[Entry]


def standing(
    file: Path,
    findings: Iterable[Finding],
    checked: Collection[Path],
    disk: Disk,
    text_of: Callable[[Path], str | None],
) -> Standing:
    """`findings` are all that the files' projects have, so that naming files changes nothing."""
    content = disk.read(str(file))
    if isinstance(content, Unreadable):
        raise UsageError(
            f"{display_path(file)}: the baseline cannot be read: {content}; "
            "--write-baseline makes one"
        )
    entries = baseline.parse(content, file)
    known, unmatched = baseline.compare(entries, baseline.entries_of(findings, file, text_of))
    kept, stale = list(known.values()), list[Entry]()
    for entry in unmatched:
        path = os.path.normpath(file.parent / entry.path)
        (stale if Path(path) in checked or not disk.exists(path) else kept).append(entry)
    return Standing(file, known.keys(), kept, stale)
