"""Every case in fixtures/: a .py file, or a folder of files that import each other."""

import re
import shutil

import pytest

from tests.linter.support import ROOT
from wflint.linter import Linter
from wflint.rules import all_rules
from wflint.selection import Selection

FIXTURES = ROOT / "fixtures"
CASES = sorted(
    path
    for path in FIXTURES.glob("*/*")
    if not path.name.startswith((".", "__")) and (path.is_dir() or path.suffix == ".py")
    if path.parent.name not in ("stored-runs", "stored-tasks")  # These are the engine's.
)
EXPECT = re.compile(rb"# expect: (AWF\d+(?:, *AWF\d+)*)")

each_case = pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c.parent.name}/{c.name}")


def files_of(case):
    return sorted(case.rglob("*.py")) if case.is_dir() else [case]


def expected(case):
    return {
        (path, number, code.strip())
        for path in files_of(case)
        for number, line in enumerate(path.read_bytes().splitlines(), start=1)
        for codes in EXPECT.findall(line)
        for code in codes.decode().split(",")
    }


def found(case):
    asked = ("AWF901",) if case.parent.name == "unresolved" else ()
    linter = Linter(Selection(extend_select=asked))
    return {
        (finding.location.path, finding.location.line, finding.code)
        for path in files_of(case)
        for finding in linter.findings(path)
    }


def isolated_copy(case, folder):
    """A copy of a case, out of reach of other cases and of this project's settings."""
    copy = folder / case.parent.name / case.name
    copy.parent.mkdir()
    (shutil.copytree if case.is_dir() else shutil.copy)(case, copy)
    return copy


@each_case
def test_findings_are_those_expected(case, tmp_path):
    case = isolated_copy(case, tmp_path)
    assert found(case) == expected(case)


@each_case
def test_noqa_silences_every_finding(case, tmp_path):
    case = isolated_copy(case, tmp_path)
    for path in files_of(case):
        path.write_bytes(EXPECT.sub(rb"# noqa: \1", path.read_bytes()))
    assert found(case) == set()


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.code)
def test_every_rule_has_a_fixture_that_expects_it(rule):
    cases = [case for case in CASES if case.parent.name == rule.name]
    assert rule.code in {code for case in cases for _, _, code in expected(case)}
