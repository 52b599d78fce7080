"""Write docs/faults.md from the entries in docs/faults and the fixtures that they name."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli

from wflint.rule_pages import page_name
from wflint.rules import all_rules

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "faults.md"
KINDS = [code for code in all_rules() if code.startswith("AWF8")]
VERDICTS = {"found": "found", "cannot_happen": "cannot happen", "not_checked": "not checked"}

_EXPECTED = re.compile(r"# expect: (AWF\d+)")
_HEAD = """\
# Faults by framework

<!-- scripts/write_fault_table.py writes this page from the files in docs/faults. -->

Each kind of fault is found on a framework, cannot happen there, or is not checked. Where a cell
names a code, the fault is reported under that code. Every "found" has a failing program and a
correct twin, and CI runs both on the real framework, in the version that
[`tests/frameworks.txt`](../tests/frameworks.txt) names. The sections below link to those programs,
and give the reason for every other cell.
"""


def frameworks() -> dict[str, dict[str, Any]]:
    """The entries of each, by the name of its file."""
    paths = sorted((ROOT / "docs" / "faults").glob("*.toml"))
    return {path.stem: tomli.loads(path.read_text(encoding="utf-8")) for path in paths}


def codes_of(pair: str) -> list[str]:
    """Those that the failing program of a pair is marked with."""
    program = ROOT / "fixtures" / f"{pair}_bad.py"
    return _EXPECTED.findall(program.read_text(encoding="utf-8"))


def page() -> str:
    columns = list(frameworks().values())
    rows = [
        ["Fault", *(each["title"] for each in columns)],
        ["---"] * (len(columns) + 1),
        *([_name(kind), *(_cell(kind, each[kind]) for each in columns)] for kind in KINDS),
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return "\n".join([_HEAD, table, *("".join(_section(each)) for each in columns)])


def _link(code: str) -> str:
    return f"[{code}](rules/{page_name(all_rules()[code])})"


def _name(kind: str) -> str:
    return f"{_link(kind)} {all_rules()[kind].name}"


def _cell(kind: str, entry: dict[str, Any]) -> str:
    (verdict,) = entry
    codes = sorted({code for pair in entry.get("found", ()) for code in codes_of(pair)})
    if codes in ([], [kind]):
        return VERDICTS[verdict]
    return f"found ({', '.join(map(_link, codes))})"


def _section(framework: dict[str, Any]) -> Iterator[str]:
    yield f"## {framework['title']}\n\n"
    for kind in KINDS:
        ((verdict, detail),) = framework[kind].items()
        if verdict == "found":
            yield f"- {kind} is found: {'; '.join(map(_programs, detail))}.\n"
        else:
            verb = "is not checked" if verdict == "not_checked" else VERDICTS[verdict]
            yield f"- {kind} {verb}. {' '.join(detail.split())}\n"


def _programs(pair: str) -> str:
    words = pair.partition("/")[2].partition("_")[2].replace("_", " ")
    return f"[{words}](../fixtures/{pair}_bad.py) and [its twin](../fixtures/{pair}_good.py)"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
