"""Evaluates a file once with every condition open, then once for each that a shape hangs on.

A replay decides one condition only, so a fault that needs two is never found. Two unknown
conditions may be the same in ways that source does not show.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from wflint.evaluate.conditions import Answer, Known
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.roots import run_functions, run_module
from wflint.evaluate.state import Conditions
from wflint.evaluate.values import Test
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.unknowns import NotFollowed
from wflint.source.file import Site

MAX_REPLAYS = 200
_FEW_CALLS = 40
_TOO_MANY = "there are too many conditions to try each"

Scenario: TypeAlias = tuple[Answer, ...]


def facts_under_conditions(
    start: Callable[[Conditions], Interpreter], report: Callable[[Interpreter], Iterable[Fact]]
) -> Iterator[Fact]:
    """What `report` says of each evaluation, as far as that can really come about."""
    first = start(Conditions())
    mattered = _run(first, None)
    yield from _possible(report(first))

    pending = [(each, first) for each in _scenarios(first)]
    planned = {frozenset(scenario) for scenario, _ in pending}
    replays, work, far_work = Counter[Site](), Counter[Site](), 0
    allowance = first.effort.allowance
    for scenario, parent in pending:
        wording = parent.conditions.wordings[scenario[-1][0]]
        is_spent = work[wording.root] > allowance.for_a_roots_replays
        if is_spent or far_work > allowance.for_far_replays or replays[wording.root] >= MAX_REPLAYS:
            at = where(first, first.branch_place(wording.root))
            yield NotFollowed(at, "a condition", _TOO_MANY, at.at)
            continue
        vm = start(Conditions(scenario, parent.conditions.wordings))
        # A condition that a function meets by itself is nothing to the others.
        is_local = wording.root in mattered and scenario[0][0].subject not in _shared(first)
        _run(vm, {wording.root} if is_local else mattered)
        vm.conditions.on_import = first.conditions.on_import
        vm.conditions.wordings |= parent.conditions.wordings | first.conditions.wordings
        yield from _possible(report(vm))
        replays[wording.root] += 1
        work[wording.root] += vm.conditions.work
        # Such a replay runs much of the application, whose own files try their own conditions.
        far_work += vm.conditions.work if sum(vm.effort.calls_elsewhere) > _FEW_CALLS else 0
        for further in _scenarios(vm):
            if frozenset(further) not in planned:
                planned.add(frozenset(further))
                pending.append((further, vm))


def _run(vm: Interpreter, only: set[Site] | None) -> set[Site]:
    module = run_module(vm)
    return run_functions(vm, module, only) if module else set()


def _possible(facts: Iterable[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.where.is_possible]


def _shared(vm: Interpreter) -> set[int]:
    """The subjects that several roots test."""
    return {test.subject for test, each in vm.conditions.wordings.items() if each.is_shared}


def _scenarios(vm: Interpreter) -> list[Scenario]:
    conditions = vm.conditions
    known = Known(conditions.decisions)
    # The tests of one subject are taken one a replay, as `elif` would take them.
    by_subject: dict[int, Test] = {}
    for test in conditions.wordings:  # In the order met, which unlike a set's is always the same.
        if test in conditions.demanded and known.decide(test) is None:
            by_subject.setdefault(test.subject, test)
    return [
        (*conditions.decisions, (test, holds))
        for subject, test in by_subject.items()
        if not conditions.decisions or subject in known.slots
        for holds in (True, False)
    ]
