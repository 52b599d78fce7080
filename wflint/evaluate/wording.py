"""Turns a place in an evaluation into plain data, with its condition in words."""

from collections import ChainMap
from collections.abc import Sequence

from wflint.evaluate.conditions import Answer
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Wording
from wflint.evaluate.places import Place
from wflint.evaluate.values import Test
from wflint.facts import Condition, Where


def where(vm: Interpreter, place: Place) -> Where:
    """If the place hangs on several conditions, this also asks for the replays that can tell."""
    callers = tuple(site.location() for site in place.callers)
    plain = Where(place.at.location(), callers, vm.entry_site.file.path)
    answers = _answers(vm, place)
    if answers is None or any(each.rule_out(answers) for each in vm.conditions.on_import):
        return plain._replace(is_possible=False)
    return plain._replace(condition=_condition(vm, answers)) if answers else plain


def _answers(vm: Interpreter, place: Place) -> tuple[Answer, ...] | None:
    """The one condition that a place was reached under, if any; None if it took more."""
    assumptions, passed = place.circumstances
    decisions = vm.conditions.decisions
    answers = (*decisions, *((each.test, each.holds) for each in assumptions))
    subjects = {test.subject for test, _ in answers}
    if decisions:
        subjects |= {test.subject for test in passed}
    if len(subjects) <= 1 and not any(each.is_compound for each in assumptions):
        return tuple(dict.fromkeys(answers))
    for each in assumptions:
        vm.demand(each.cause)
    return None


def _condition(vm: Interpreter, answers: Sequence[Answer]) -> Condition:
    wordings = ChainMap(vm.conditions.wordings, vm.conditions.earlier_wordings)
    test, holds = answers[-1]
    opposite = _in_words(test, not holds, wordings[test]) if len(answers) == 1 else ""
    if holds and test.operator == "in":  # That settles the value, whatever was asked before.
        answers = answers[-1:]
    words = " and ".join(_in_words(*answer, wordings[answer[0]]) for answer in answers)
    return Condition(words, opposite, wordings[test].at.location())


def _in_words(test: Test, holds: bool, wording: Wording) -> str:
    at, source = wording.at, wording.at.excerpt()
    if source.startswith(("except", "case")):
        return f"`{source}` is {'' if holds != wording.negated else 'not '}taken"
    # A pattern of `match`, or a key that is looked up, does not read as a condition by itself.
    before = at.file.text[at.file.text.rfind("\n", 0, at.start) + 1 : at.start]
    if test.operator == "in" and (at == wording.subject_at or before.lstrip().startswith("case")):
        values = " or ".join(map(repr, test.constants))
        return f"`{wording.subject_at.excerpt()}` is {'' if holds else 'not '}{values}"
    return f"`{source}` is {'true' if holds != wording.negated else 'false'}"
