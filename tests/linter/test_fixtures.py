"""Every case in fixtures/ gives the findings that it expects, each as often as it expects it."""

from collections import Counter

import pytest

from tests.linter.cases import (
    CASES,
    EXPECT,
    each_case,
    expected,
    files_of,
    isolated_copy,
    name_of,
    reported,
    sample,
)
from wflint.rules import all_rules


def found(case):
    return Counter((at.path, at.line, code) for at, code, *_ in reported(case))


@each_case
def test_findings_are_those_expected(case, tmp_path):
    case = isolated_copy(case, tmp_path)
    assert found(case) == expected(case)


SILENCED = sample([each for each in CASES if each.parent.name != "unused-noqa"], 4)


@pytest.mark.parametrize("case", SILENCED, ids=name_of)
def test_noqa_silences_every_finding(case, tmp_path):
    case = isolated_copy(case, tmp_path)
    for path in files_of(case):
        path.write_bytes(EXPECT.sub(rb"# noqa: \1", path.read_bytes()))
    assert not found(case)


@pytest.mark.parametrize("rule", all_rules().values(), ids=lambda rule: rule.code)
def test_every_rule_has_a_fixture_that_expects_it(rule):
    cases = [case for case in CASES if case.parent.name == rule.name]
    assert rule.code in {code for case in cases for _, _, code in expected(case)}
