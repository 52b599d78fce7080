"""Agents, teams and workflows that must find their paused run in a database, and have none."""

from collections.abc import Iterable, Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.pauses import MayBeHeld, NoPlaceForPause
from wflint.facts.versions import Release
from wflint.frameworks.agno.model import Component
from wflint.frameworks.agno.runs import Run, Served, database_of
from wflint.frameworks.composing import Configured

_FORGETS_ITS_RUNS = Release("agno", (2, 0, 0))


def missing_databases(vm: Interpreter, changed: Iterable[tuple[Configured, str]]) -> Iterator[Fact]:
    """One without a database is fine until something continues it."""
    given_later = (each for each, option in changed if option == "db")
    yield from (MayBeHeld(where(vm, each.place), is_for_every_run=True) for each in given_later)
    needed: list[tuple[Place, Component]] = []
    for place, components, has_a_database, _ in vm.noted(Served):
        if has_a_database:
            yield from (MayBeHeld(where(vm, x.place), is_for_every_run=True) for x in components)
        else:
            needed += ((place, each) for each in components)
    for place, component, run, needs_one in vm.noted(Run):
        if component and needs_one and run.is_resume and not run.situation.entry.is_test:
            needed.append((place, component))
    for place, component in needed:
        if database_of(vm, component) is None and component.pause and vm.is_own(place):
            yield NoPlaceForPause(
                where(vm, component.place),
                component.pause.as_witness(),
                "it has no `db`, so its paused run cannot be found again",
                "give it a `db`",
                place.at.location(),
                subject=f"this {component.kind.lower()} can pause",
                since=_FORGETS_ITS_RUNS,
            )
