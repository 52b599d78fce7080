"""Evaluates a file once with every condition open, then once for each that a shape hangs on.

A replay decides one condition only, so a fault that needs two is never found. Two unknown
conditions may be the same in ways that source does not show.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from wflint.evaluate.budget import Budget, SmallBudget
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
    import_facts: list[Facts] = []
    names = None if project.reaches_engine(path) else project.suspect_names(path)
    work = 0
    for decisions in scenarios:
        budget = Budget() if names is None else SmallBudget()
        vm = Interpreter(project, path, known, budget, decisions)
        if (module := vm.entry.load(vm)) is not None:
            mattered = run_uncalled(vm, module, roots, names)
            roots = mattered if roots is None else roots
        faults = [
            (fault, _answers(vm, fault)) for check in checks if vm.events for fault in check(vm)
        ]
        import_facts = import_facts if decisions else vm.import_facts
        reachable = [
            (fault, answers)
            for fault, answers in faults
            if answers is not None and not any(each.rule_out(answers) for each in import_facts)
        ]
        yield vm, reachable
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
    answers = tuple(dict.fromkeys(answers))
    opposite = tuple((test, not holds) for test, holds in answers)
    if not answers or (len(answers) == 1 and any(other == opposite for _, other in seen)):
        return fault
    return fault._replace(
        condition=_in_words(answers, wordings),
        related=(*fault.related, (wordings[answers[-1][0]].at, "the condition that leads here")),
    )


def _in_words(answers: Sequence[Answer], wordings: Mapping[Test, Wording]) -> str:
    test, holds = answers[-1]
    if holds and test.operator == "in":  # That settles the value, whatever was asked before.
        answers = answers[-1:]
    return " and ".join(_answer_in_words(*answer, wordings[answer[0]]) for answer in answers)


def _answer_in_words(test: Test, holds: bool, wording: Wording) -> str:
    at, negated, subject_at = wording
    source = at.excerpt()
    if source.startswith(("except", "case")):
        return f"`{source}` is {'' if holds != negated else 'not '}taken"
    constants: Any = test.operand
    # A pattern of `match`, or a key that is looked up, does not read as a condition by itself.
    if test.operator == "in" and (at == subject_at or _is_pattern(at)):
        values = " or ".join(map(repr, constants))
        return f"`{subject_at.excerpt()}` is {'' if holds else 'not '}{values}"
    return f"`{source}` is {'true' if holds != negated else 'false'}"


def _is_pattern(at: Site) -> bool:
    text = at.file.text
    return text[text.rfind("\n", 0, at.start) + 1 : at.start].lstrip().startswith("case")
