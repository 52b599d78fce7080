"""Workflow commands, which GitHub Actions shows as annotations."""

from wflint.cells import Cells
from wflint.findings import Finding, Location
from wflint.report import Report
from wflint.report.paths import checkout_path
from wflint.rules import all_rules, help_of
from wflint.text import printable

_IN_MESSAGE = str.maketrans({char: f"%{ord(char):02X}" for char in "%\r\n"})
_IN_PROPERTY = str.maketrans({char: f"%{ord(char):02X}" for char in "%\r\n:,"})


def render(report: Report) -> str:
    return "".join(printable(_command(finding, report.cells)) + "\n" for finding in report.findings)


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
