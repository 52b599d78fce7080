"""Workflow commands, which GitHub Actions shows as annotations."""

from wflint.cells import Cells
from wflint.findings import Finding, Location
from wflint.report import Report
from wflint.report.paths import checkout_path
from wflint.rules import all_rules, help_of
from wflint.text import code_span, count, printable

_MAX_SUMMARY_BYTES = 1_000_000  # GitHub drops a summary of over 1 MiB.
_IN_MESSAGE = str.maketrans({char: f"%{ord(char):02X}" for char in "%\r\n"})
_IN_PROPERTY = str.maketrans({char: f"%{ord(char):02X}" for char in "%\r\n:,"})


def render(report: Report) -> str:
    commands = (_command(finding, report.cells) for finding in _worst_first(report))
    return "".join(printable(command) + "\n" for command in commands)


def job_summary(report: Report) -> str:
    """Markdown that lists every finding, since GitHub shows only ten annotations of a level."""
    text = f"## wflint: {count(len(report.findings), 'finding')}\n\n"
    if report.findings:
        text += "| Level | Rule | Place | Finding |\n|---|---|---|---|\n"
    size = len(text)
    for shown, finding in enumerate(_worst_first(report)):
        place = _place(finding.location, report.cells)
        cells = (finding.severity, finding.code, code_span(place), code_span(finding.text))
        row = "| " + " | ".join(each.replace("|", "\\|") for each in cells) + " |\n"
        if (size := size + len(row.encode())) > _MAX_SUMMARY_BYTES:
            return f"{text}\nThe log has the other {len(report.findings) - shown:,}.\n"
        text += row
    return text


def _worst_first(report: Report) -> list[Finding]:
    def rank(finding: Finding) -> tuple[bool, bool]:
        return finding.severity != "error", not all_rules()[finding.code].on_by_default

    return sorted(report.findings, key=rank)


def _command(finding: Finding, cells: Cells) -> str:
    rule, at = all_rules()[finding.code], cells.in_file(finding.location)
    properties = {
        "title": f"{rule.code} {rule.name}",
        "file": _file(at),
        "line": at.line,
        "endLine": at.end_line,
    }
    if at.line == at.end_line:  # GitHub refuses columns on a span of several lines.
        properties |= {"col": at.column, "endColumn": at.end_column}
    listed = ",".join(
        f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items()
    )
    # The job's log shows only the message, so that names the place too.
    lines = [
        f"{_place(finding.location, cells)}: {rule.code} {finding.message}",
        *(f"{_place(location, cells)}: {label}" for location, label in finding.related),
        *finding.notes,
        f"help: {help_of(finding)}",
    ]
    message = "\n".join(map(printable, lines))
    return f"::{finding.severity} {listed}::{message.translate(_IN_MESSAGE)}"


def _place(at: Location, cells: Cells) -> str:
    return cells.name(at, _file(at))


def _file(at: Location) -> str:
    return checkout_path(at.path, "GITHUB_WORKSPACE").as_posix()
