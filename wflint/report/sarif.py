"""SARIF 2.1.0, for GitHub code scanning and other viewers."""

import inspect
import json
import os
import re
from urllib.parse import quote

from wflint import __version__
from wflint.cells import Cells
from wflint.findings import Finding, Location
from wflint.report import Report
from wflint.report.paths import checkout_path
from wflint.rules import Rule, all_rules
from wflint.text import printable

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(report: Report) -> str:
    rules = [_rule(rule) for rule in all_rules().values()]
    run = {
        "tool": {"driver": {"name": "wflint", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, report.cells) for finding in report.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, object]:
    summary = inspect.cleandoc(rule.what).partition("\n\n")[0]
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": _prose(rule.name.replace("-", " ").capitalize()),
        "fullDescription": _prose(summary),
        "help": _prose(f"{rule.why} Instead: {rule.help}."),
        "defaultConfiguration": {"level": rule.severity, "enabled": rule.on_by_default},
    }


def _result(finding: Finding, cells: Cells) -> dict[str, object]:
    # GitHub shows a related location only if the message links to it.
    links = (f"[{_escaped(each.label)}]({n})" for n, each in enumerate(finding.related, start=1))
    message = _escaped(cells.prefix(finding.location) + finding.text)
    return {
        "ruleId": finding.code,
        "level": finding.severity,
        "message": {"text": "\n".join([message, *links])},
        "locations": [_location(finding.location, finding.label, cells)],
        "relatedLocations": [
            {"id": number, **_location(*related, cells)}
            for number, related in enumerate(finding.related, start=1)
        ],
    }


def _location(at: Location, label: str, cells: Cells) -> dict[str, object]:
    cell, in_cell = cells.locate(at)
    at = cells.in_file(at)
    path = checkout_path(at.path, "GITHUB_WORKSPACE")
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    region = {
        "startLine": at.line,
        "startColumn": at.column,
        "endLine": at.end_line,
        "endColumn": at.end_column,
    }
    place: dict[str, object] = {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}
    }
    if cell:
        place["properties"] = {"cell": cell, "line": in_cell.line, "column": in_cell.column}
    return {**place, "message": _message(label)} if label else place


def _prose(text: str) -> dict[str, str]:
    return _message(" ".join(text.split()))


def _message(text: str) -> dict[str, str]:
    return {"text": _escaped(text)}


def _escaped(text: str) -> str:
    """Even in plain text, SARIF reads `[a](b)` as a link and `{0}` as a placeholder."""
    without_links = re.sub(r"(\\*)([\[\]])", r"\1\1\\\2", printable(text))
    return without_links.replace("{", "{{").replace("}", "}}")
