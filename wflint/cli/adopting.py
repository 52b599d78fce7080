"""The two ways to accept the findings that a project already has."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from wflint.baseline import Baseline, render
from wflint.findings import Finding
from wflint.noqa import Comments
from wflint.noqa_edits import noqa_addition
from wflint.rewriting import Change, rewrite
from wflint.session import Session
from wflint.text import count, display_path, printable


def write_baseline(
    file: Path, session: Session, files: Sequence[Path], new: Sequence[Finding]
) -> None:
    """Entries of files that were not checked stay as they are."""
    baseline = Baseline(file, session.text)
    kept = [entry for each in session.baseline_results(files) for entry in each.kept]
    entries = [*kept, *map(baseline.entry_for, new)]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(render(entries), encoding="utf-8", newline="\n")
    print(f"Wrote {count(len(entries), 'finding')} to {printable(display_path(file))}.")
    for line in _settings_to_add(file, session, map(baseline.path_of, entries)):
        print(printable(line))


def _settings_to_add(baseline: Path, session: Session, paths: Iterable[Path]) -> Iterator[str]:
    """Each file takes its settings from one pyproject.toml, and a repository may have several."""
    settings = (session.settings.for_file(path) for path in paths)
    folders = {each.folder or Path.cwd() for each in settings if each.baseline != baseline}
    for folder in sorted(folders):
        relative = Path(os.path.relpath(baseline, folder)).as_posix()
        pyproject = display_path(folder / "pyproject.toml")
        yield f'To use it, add baseline = "{relative}" under [tool.wflint] in {pyproject}.'


def add_noqa(session: Session, files: Sequence[Path], findings: Sequence[Finding]) -> list[Finding]:
    """Returns the findings that no comment can be added for."""
    named, left = set(files), list[Finding]()
    for path, group in itertools.groupby(findings, lambda finding: finding.location.path):
        in_file = list(group)
        left += _mark(path, session.lines(path), in_file) if path in named else in_file
    print(f"Silenced {count(len(findings) - len(left), 'finding')} with # noqa.")
    return left


def _mark(path: Path, checked: Sequence[str], findings: list[Finding]) -> list[Finding]:
    lines, changes, left = list(checked), [], []
    for finding in findings:
        if Comments(lines).silence(finding.location.line, finding.code):
            continue  # By the comment that was added for another.
        if fix := noqa_addition(finding, lines):
            [(at, text)] = fix.edits
            line, start = lines[at.line - 1], at.column - 1
            changes.append(Change(at.line, line[start:], text + line[at.end_column - 1 :]))
            lines[at.line - 1] = line[:start] + changes[-1].new
        else:
            left.append(finding)
    return left if not changes or rewrite(path, changes, lines) else findings
