"""Each finding with its source, for people."""

from collections import Counter
from collections.abc import Iterator

from wflint.coverage import NOT_FOLLOWED
from wflint.findings import Finding, Location
from wflint.report import Report
from wflint.report.excerpt import excerpt
from wflint.text import count, printable

_ANSI_STYLES = {"error": "1;31", "warning": "1;33", "frame": "1;34", "message": "1"}


def render(report: Report) -> str:
    checked = count(report.files_checked, "file")
    lines: list[str] = []
    severities: Counter[str] = Counter()
    for finding in report.findings:
        severities[finding.severity] += 1
        lines += [*_Frame(report, finding).lines(), ""]
    found = " and ".join(count(number, noun) for noun, number in sorted(severities.items()))
    are_shown = any(finding.code == NOT_FOLLOWED for finding in report.findings)
    lines += filter(None, [report.coverage.in_words(with_hint=not are_shown)])
    besides = f", besides {report.in_baseline:,} in the baseline" if report.in_baseline else ""
    return "\n".join([*lines, f"Checked {checked}: {found or 'no findings'}{besides}.\n"])


class _Frame:
    def __init__(self, report: Report, finding: Finding) -> None:
        self._report = report
        self._finding = finding
        locations = [finding.location, *(related.location for related in finding.related)]
        self._margin = " " * max(len(str(report.cells.locate(at)[1].line)) for at in locations)
        self._bar = self._paint("frame", f"{self._margin} |")

    def lines(self) -> Iterator[str]:
        from wflint.rules import help_of  # A clean check need not import the rules.

        finding, severity = self._finding, self._finding.severity
        heading = self._paint(severity, f"{severity}[{finding.code}]")
        yield heading + self._paint("message", f": {printable(finding.message)}")
        yield self._place("-->", finding.location)
        yield from self._source(finding.location, "^", finding.label, severity)
        for location, label in finding.related:
            yield self._bar
            yield self._place(":::", location)
            yield from self._source(location, "-", label, "frame")
        for note in (*finding.notes, f"help: {help_of(finding)}"):
            yield f"{self._margin} {self._paint('frame', '=')} {printable(note)}"

    def _place(self, arrow: str, location: Location) -> str:
        place = printable(self._report.cells.name(location))
        return f"{self._margin}{self._paint('frame', arrow)} {place}"

    def _source(self, location: Location, mark: str, label: str, style: str) -> Iterator[str]:
        lines = self._report.lines(location.path)
        if not 1 <= location.line <= len(lines):
            return
        text, indent, length = excerpt(lines[location.line - 1], location, self._report.encoding)
        line = self._report.cells.locate(location)[1].line
        number = self._paint("frame", f"{line:>{len(self._margin)}} |")
        underline = self._paint(style, f"{mark * length} {printable(label)}".rstrip())
        yield self._bar
        yield f"{number} {text}".rstrip()
        yield f"{self._bar} {' ' * indent}{underline}"

    def _paint(self, style: str, text: str) -> str:
        return f"\x1b[{_ANSI_STYLES[style]}m{text}\x1b[0m" if self._report.colour else text
