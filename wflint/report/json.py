"""An array of findings, for programs."""

import json

from wflint.cells import Cells
from wflint.findings import Finding, Location
from wflint.report import Report
from wflint.rules import all_rules
from wflint.text import display_path


def render(report: Report) -> str:
    return (
        json.dumps([finding_data(each, report.cells) for each in report.findings], indent=2) + "\n"
    )


def finding_data(finding: Finding, cells: Cells) -> dict[str, object]:
    rule = all_rules()[finding.code]
    return {
        "code": rule.code,
        "name": rule.name,
        "severity": finding.severity,
        "message": finding.message,
        **({"help": finding.help} if finding.help else {}),
        **location_data(finding.location, cells),
        "related": [
            {"message": label, **location_data(at, cells)} for at, label in finding.related
        ],
    }


def location_data(location: Location, cells: Cells) -> dict[str, object]:
    cell, at = cells.locate(location)
    return {**at._asdict(), "path": display_path(at.path), **({"cell": cell} if cell else {})}
