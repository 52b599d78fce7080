"""How many findings each rule has, in place of the findings."""

import json
from collections import Counter
from collections.abc import Sequence

from wflint.findings import Finding
from wflint.rules import all_rules


def render(format_name: str, findings: Sequence[Finding]) -> str:
    counts = Counter(sorted(finding.code for finding in findings)).most_common()
    rows = [(number, code, all_rules()[code].name) for code, number in counts]
    if format_name == "json":
        listed = [{"code": code, "name": name, "count": number} for number, code, name in rows]
        return json.dumps(listed, indent=2) + "\n"
    width = len(str(rows[0][0])) if rows else 0
    return "".join(f"{number:>{width}}\t{code}\t{name}\n" for number, code, name in rows)
