"""Lints each program of reports.tsv, which has the structure of a fault in a public bug report.

python -m benchmarks.accuracy.recall
"""

import shutil
import tempfile
from pathlib import Path

from benchmarks.accuracy.findings import HERE, severities, table

_CORRECT = "none"


def _codes(program: str, expected: str) -> set[str]:
    """Each is linted as a project of its own, with the stand-ins for a model beside it."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(HERE / "reports" / program, Path(scratch, "project"))
        for stand_in in (HERE / "reports").glob("*.py"):
            shutil.copy(stand_in, folder)
        options = [] if expected == _CORRECT else ["--extend-select", expected]
        return {place.code for place in severities(program, folder, *options)}


def main() -> None:
    faults = found = false_alarms = 0
    for row in table("reports.tsv"):
        expected = row["code"]
        codes = _codes(row["program"], expected)
        print(row["program"], expected, ",".join(sorted(codes)) or _CORRECT, sep="\t")
        faults += expected != _CORRECT
        found += expected in codes
        false_alarms += expected == _CORRECT and bool(codes)
    print(f"{found} of {faults} faults found; {false_alarms} correct programs reported")


if __name__ == "__main__":
    main()
