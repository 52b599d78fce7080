"""Evaluates a file once with every condition open, then once for each that a shape hangs on.

A replay decides one condition only, so a fault that needs two is never found. Two unknown
conditions may be the same in ways that source does not show.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from wflint.evaluate.budget import Budget
from wflint.evaluate.conditions import Answer, Facts
from wflint.evaluate.faults import Fault
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Wording
from wflint.evaluate.uncalled import run_uncalled
from wflint.evaluate.values import Test, Value
from wflint.source.file import Site
from wflint.source.project import Project

MAX_REPLAYS = 200
_MAX_WORK_IN_REPLAYS = 400_000

Check: TypeAlias = Callable[[Interpreter], Iterable[Fault]]


def find_faults(
    project: Project, path: str, known: Mapping[str, Value], checks: Sequence[Check]
) -> list[Fault]:
    """Every fault that evaluating the file meets, in whichever file it lies."""
    sightings: dict[
        tuple[str, Site, str, tuple[Site, ...]], list[tuple[Fault, tuple[Answer, ...]]]
    ] = {}
    wordings: dict[Test, Wording] = {}
    for vm, faults in _evaluations(project, path, known, checks):
        wordings = vm.wordings | wordings
        for fault, answers in faults:
            identity = fault.code, fault.place.at, fault.message, fault.place.callers
            sightings.setdefault(identity, []).append((fault, answers))
    return [_with_condition(seen, wordings) for seen in sightings.values()]


def _evaluations(
    project: Project, path: str, known: Mapping[str, Value], checks: Sequence[Check]
) -> Iterator[tuple[Interpreter, list[tuple[Fault, tuple[Answer, ...]]]]]:
    scenarios: list[tuple[Answer, ...]] = [()]
    planned = {frozenset[Answer]()}
    roots: set[Site] | None = None
    work = 0
    for decisions in scenarios:
        vm = Interpreter(project, path, known, Budget(), decisions)
        if (module := vm.entry.load(vm)) is not None:
            mattered = run_uncalled(vm, module, roots)
            roots = mattered if roots is None else roots
        faults = [
            (fault, _answers(vm, fault)) for check in checks if vm.events for fault in check(vm)
        ]
        yield vm, [(fault, answers) for fault, answers in faults if answers is not None]
        work += vm.budget.spent
        if work > _MAX_WORK_IN_REPLAYS:
            return
        for test in _worth_deciding(vm):
            for scenario in ((*decisions, (test, True)), (*decisions, (test, False))):
                if frozenset(scenario) not in planned and len(scenarios) <= MAX_REPLAYS:
                    planned.add(frozenset(scenario))
                    scenarios.append(scenario)


def _worth_deciding(vm: Interpreter) -> list[Test]:
    facts = Facts(vm.decisions)
    # The tests of one subject are taken one a replay, as `elif` would take them.
    by_subject: dict[int, Test] = {}
    for test in vm.wordings:  # In the order met, which unlike a set's is the same every time.
        if test in vm.demanded and facts.decide(test) is None:
            by_subject.setdefault(test.subject, test)
    return [
        test for subject, test in by_subject.items() if not vm.decisions or subject in facts.slots
    ]


def _answers(vm: Interpreter, fault: Fault) -> tuple[Answer, ...] | None:
    """The one condition that the fault was seen under, if any; None if it took more."""
    assumptions, passed = fault.place.circumstances
    answers = (*vm.decisions, *((each.test, each.holds) for each in assumptions))
    subjects = {test.subject for test, _ in answers}
    if vm.decisions:
        subjects |= {test.subject for test in passed}
    if len(subjects) <= 1 and not any(each.is_compound for each in assumptions):
        return answers
    for each in assumptions:
        vm.demand(each.cause)
    return None


def _with_condition(
    seen: list[tuple[Fault, tuple[Answer, ...]]], wordings: Mapping[Test, Wording]
) -> Fault:
    fault, answers = min(seen, key=lambda sighting: len(sighting[1]))
    if not answers:
        return fault
    test, holds = answers[-1]
    if any(other == (*answers[:-1], (test, not holds)) for _, other in seen) and len(answers) == 1:
        return fault
    at, negated, names_subject = wordings[test]
    if names_subject:
        condition = f"`{at.excerpt()}` is {'' if holds else 'not '}{test.operand[0]!r}"  # type: ignore[index]
    elif at.text.startswith(("except", "case")):
        condition = f"`{at.excerpt()}` is {'' if holds != negated else 'not '}taken"
    else:
        condition = f"`{at.excerpt()}` is {'true' if holds != negated else 'false'}"
    return fault._replace(
        condition=condition,
        related=(*fault.related, (at, "the condition that leads to the fault")),
    )
