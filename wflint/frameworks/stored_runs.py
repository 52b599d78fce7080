"""Runs that return their pause, and leave it in a store for a later run to answer."""

from collections.abc import Iterator
from typing import NamedTuple

from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.agents import AgentRun, Fate, PauseInMemory
from wflint.facts.pauses import Witness
from wflint.facts.values import Situation
from wflint.facts.workflows import Lifetime
from wflint.frameworks import describing
from wflint.frameworks.agent_facts import Results, sight_of
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.pausing import unconditional_place

_MAKE_IT_ONCE = "make it once, at start-up, or keep the sessions in a database"


class InMemory(Model):
    """A store of sessions that lives as long as whatever holds it."""

    __slots__ = ("is_refilled", "memory", "noun", "place")

    def __init__(self, vm: Interpreter, place: Place, noun: str) -> None:
        self.memory = MemoryStore(vm, place.at)
        self.place = place
        self.noun = noun
        self.is_refilled = False
        """The project writes to it itself, perhaps what it has kept elsewhere."""


class Started(NamedTuple):
    place: Place
    situation: Situation
    result: Source
    is_resume: bool
    is_stream: bool
    store: InMemory | None
    lifetime: Lifetime
    follows_a_run: bool
    """An earlier run of the same root is on the same store."""


def started(
    vm: Interpreter, result: Source, store: object, *, is_resume: bool, is_stream: bool
) -> Started:
    place, situation = unconditional_place(vm, result.at), describing.situation(vm)
    if not isinstance(store, InMemory):
        return Started(place, situation, result, is_resume, is_stream, None, "unknown", False)
    runs: list[Started] = vm.memo.setdefault((started, store), [])
    follows = any(each.situation.entry == situation.entry for each in runs)
    lifetime = store.memory.lifetime(vm, store)
    runs.append(Started(place, situation, result, is_resume, is_stream, store, lifetime, follows))
    return runs[-1]


def facts_of_a_run(
    vm: Interpreter, run: Started, agent: Place | None, pause: Witness | None, results: Results
) -> Iterator[Fact]:
    entry = run.situation.entry
    if entry.kind == "hosted" or not vm.is_own(run.place):
        return
    sight = "passed on" if is_blurred(run.result) else sight_of(run.result, results, entry)
    yield AgentRun(
        where(vm, run.place),
        results.framework,
        run.situation,
        agent.at.location() if agent else None,
        pause,
        True,
        sight,
        results.how_to_look,
        run.is_resume,
        run.is_stream,
        None,
    )
    store = run.store
    if store and pause and entry.is_request and (fate := _fate(vm, run, store)):
        made, run_at = where(vm, store.place._replace(callers=())), run.place.at.location()
        yield PauseInMemory(
            made, run.situation, store.noun, fate, run_at, pause, True, _MAKE_IT_ONCE
        )


def is_blurred(result: Source) -> bool:
    """It was joined with other values at once, so which of its parts are used is not known."""
    return any(use.steps is None and use.kind == "read" for use in result.uses) and not any(
        use.steps and use.kind == "read" for use in result.uses
    )


def served_run(
    vm: Interpreter, place: Place, situation: Situation, agent: Place | None, results: Results
) -> AgentRun:
    """The framework's own server shows each pause of an agent, or of any if that is None."""
    at, made_at = where(vm, place), agent.at.location() if agent else None
    return AgentRun(
        at, results.framework, situation, made_at, None, True, "looked at", "", False, False, None
    )


def _fate(vm: Interpreter, run: Started, store: InMemory) -> Fate | None:
    runs: list[Started] = vm.memo[started, store]
    beside = (each for each in runs if each.situation.entry == run.situation.entry)
    # A later round of a loop, as over a socket's messages, may bring the answer.
    is_answered_here = any(
        each.situation.loops or (each.is_resume and each.follows_a_run) for each in beside
    )
    if store.is_refilled or is_answered_here:
        return None
    if run.lifetime == "request" and not store.memory.is_kept_later:
        return "new" if run.is_resume else "dropped"
    return "kept" if run.lifetime == "process" else None
