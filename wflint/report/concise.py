"""One line a finding, as flake8 prints it."""

from wflint.report import Report
from wflint.text import display_path, printable


def render(report: Report) -> str:
    return "".join(
        printable(f"{display_path(at.path)}:{at.line}:{at.column}: {code} {message}") + "\n"
        for at, code, message, *_ in report.findings
    )
