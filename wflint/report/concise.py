"""One line a finding, as flake8 prints it."""

from wflint.report import Report
from wflint.text import printable


def render(report: Report) -> str:
    return "".join(
        printable(f"{report.cells.name(each.location)}: {each.code} {each.text}") + "\n"
        for each in report.findings
    )
