"""The two ways to accept the findings that a project already has."""

import io
import itertools
import tokenize
from collections.abc import Sequence
from pathlib import Path

from wflint import baseline
from wflint.findings import Finding
from wflint.noqa import Comments
from wflint.session import Session
from wflint.suppression import noqa_fixes
from wflint.text import count, display_path, printable


def write_baseline(
    file: Path, session: Session, files: Sequence[Path], new: Sequence[Finding]
) -> None:
    """Entries of files that were not checked stay as they are."""
    kept = [entry for each in session.standings(files) for entry in each.kept]
    entries = [*kept, *baseline.entries_of(new, file, session.text).values()]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(baseline.render(entries), encoding="utf-8", newline="\n")
    print(f"Wrote {count(len(entries), 'finding')} to {printable(display_path(file))}.")
    if all(session.settings.for_file(path).baseline != file for path in files):
        print("To use it, name it as `baseline` under [tool.wflint] in pyproject.toml.")


def add_noqa(files: Sequence[Path], findings: Sequence[Finding]) -> list[Finding]:
    """Returns the findings that no comment can be added for."""
    scripts, left = {path for path in files if path.suffix != ".ipynb"}, []
    for path, group in itertools.groupby(findings, lambda finding: finding.location.path):
        in_file = list(group)
        left += _mark(path, in_file) if path in scripts else in_file
    print(f"Silenced {count(len(findings) - len(left), 'finding')} with # noqa.")
    return left


def _mark(path: Path, findings: list[Finding]) -> list[Finding]:
    if any(finding.code == "AWF001" for finding in findings):
        return findings
    content = path.read_bytes()
    encoding, _ = tokenize.detect_encoding(iter(content.splitlines(keepends=True)).__next__)
    whole_lines = io.StringIO(content.decode(encoding), newline="").readlines()
    lines = [line.rstrip("\r\n") for line in whole_lines]
    ends = [whole[len(line) :] for whole, line in zip(whole_lines, lines, strict=True)]
    left = []
    for finding in findings:
        if Comments(lines).silence(finding.location.line, finding.code):
            continue  # By the comment that was added for another.
        fix = next(noqa_fixes(finding, lines), None)
        if fix is None:
            left.append(finding)
        for at, text in fix.edits if fix else ():
            line = lines[at.line - 1]
            lines[at.line - 1] = line[: at.column - 1] + text + line[at.end_column - 1 :]
    if len(left) < len(findings):
        path.write_bytes("".join(map(str.__add__, lines, ends)).encode(encoding))
    return left
