"""Finds the codes in `# noqa` comments that silence nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wflint.findings import UNREADABLE, UNUSED_NOQA, Finding, Location
from wflint.noqa import Comments
from wflint.selection import FAMILY


def unused_noqa(
    paths: Iterable[Path], findings: Iterable[Finding], comments_of: Callable[[Path], Comments]
) -> Iterator[Finding]:
    """`findings` are those of every rule, since another run may select other rules."""
    found: defaultdict[Path, set[tuple[int, str]]] = defaultdict(set)
    for finding in findings:
        for at in (finding.location, *(each for way in finding.formerly for each in way)):
            found[at.path].add((at.line, finding.code))
    for path in paths:
        if any(code == UNREADABLE for _, code in found[path]):
            continue
        for listed in comments_of(path).listed_codes():
            codes = (code for line, code in found[path] if line in listed.lines)
            is_ours = listed.code.startswith(FAMILY) and listed.code != UNUSED_NOQA
            if is_ours and not any(code.startswith(listed.code) for code in codes):
                line, column = listed.lines[-1], listed.column
                at = Location(path, line, column, line, column + len(listed.code))
                message = f"this comment silences no {listed.code} finding"
                yield Finding(at, UNUSED_NOQA, message, "not needed", severity="warning")
