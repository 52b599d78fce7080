"""The linter and `commit()` give the same verdict on generated programs."""

import os

import pytest
from hypothesis import Phase, find, given, settings

from tests.linter.agreement.oracle import verdicts
from tests.linter.agreement.programs import (
    known_programs,
    programs_with_one_condition,
    programs_with_unknowns,
)
from wflint.evaluate.heap import Heap
from wflint.evaluate.library.records import Field

PROGRAMS = int(os.environ.get("AGREEMENT_PROGRAMS", "240"))


@settings(max_examples=PROGRAMS // 2)
@given(known_programs)
def test_findings_are_exactly_the_violations_when_all_is_known(program):
    linter, runtime = verdicts(program)
    assert linter == runtime


@settings(max_examples=PROGRAMS // 4)
@given(programs_with_one_condition)
def test_every_fault_that_needs_one_condition_is_found_and_no_other(program):
    found = verdicts(program)
    assert (found.misses, found.false_alarms) == (set(), set())


@settings(max_examples=PROGRAMS // 4)
@given(programs_with_unknowns)
def test_every_error_happens_under_some_settings(program):
    assert verdicts(program).false_alarms == set()


def test_sound_and_faulty_programs_are_both_common():
    is_faulty = []

    @settings(max_examples=60)
    @given(known_programs)
    def note(program):
        is_faulty.append(bool(verdicts(program).runtime))

    note()
    assert 0.25 < sum(is_faulty) / len(is_faulty) < 0.75


@pytest.mark.parametrize(
    ("owner", "method", "result", "programs"),
    [(Field, "default", None, known_programs), (Heap, "merge", (), programs_with_one_condition)],
)
def test_a_bug_planted_in_the_evaluator_is_caught(owner, method, result, programs, monkeypatch):
    def disagrees(program):
        found = verdicts(program)
        return bool(found.misses or found.false_alarms)

    monkeypatch.setattr(owner, method, lambda *arguments: result)
    unshrunk = settings(max_examples=2000, phases=[Phase.generate])
    witness = find(programs, disagrees, settings=unshrunk)
    monkeypatch.undo()
    assert not disagrees(witness)
