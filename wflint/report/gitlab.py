"""A Code Quality report, which GitLab shows on a merge request."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator

from wflint.report import Report
from wflint.report.paths import checkout_path
from wflint.text import printable

_SEVERITIES = {"error": "major", "warning": "minor"}


def render(report: Report) -> str:
    return json.dumps(list(_entries(report)), indent=2) + "\n"


def _entries(report: Report) -> Iterator[dict[str, object]]:
    seen: Counter[tuple[str, str, str]] = Counter()
    for finding in report.findings:
        at, code, message, *_ = finding
        path = checkout_path(at.path, "CI_PROJECT_DIR").as_posix()
        # No line number, so that a finding that moves is not new. GitLab would merge
        # findings that read alike, so they are counted.
        identity = (path, code, message)
        seen[identity] += 1
        fingerprint = hashlib.sha256(json.dumps([*identity, seen[identity]]).encode())
        prefix, at = report.cells.prefix(at), report.cells.in_file(at)
        yield {
            "check_name": code,
            "description": f"{code}: {prefix}{printable(finding.text)}",
            "severity": _SEVERITIES[finding.severity],
            "fingerprint": fingerprint.hexdigest(),
            "location": {"path": path, "lines": {"begin": at.line, "end": at.end_line}},
        }
