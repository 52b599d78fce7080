"""An array of findings, for programs."""

import json

from wflint.findings import Finding, Location
from wflint.report import Report
from wflint.rules import all_rules
from wflint.text import display_path


def render(report: Report) -> str:
    return json.dumps([finding_data(finding) for finding in report.findings], indent=2) + "\n"


def finding_data(finding: Finding) -> dict[str, object]:
    rule = all_rules()[finding.code]
    return {
        "code": rule.code,
        "name": rule.name,
        "severity": finding.severity,
        "message": finding.message,
        **location_data(finding.location),
        "related": [{"message": label, **location_data(at)} for at, label in finding.related],
    }


def location_data(location: Location) -> dict[str, object]:
    return {**location._asdict(), "path": display_path(location.path)}
