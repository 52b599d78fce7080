"""Makes facts of a function's history: its outside calls, in order with its pauses."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.containers import Dict, List
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.outside import stored_parts
from wflint.evaluate.paths import Assumption, Circumstances
from wflint.evaluate.places import Enclosing, Place
from wflint.evaluate.reachable import influences_on, reached_from, stored_by_the_root
from wflint.evaluate.sources import NO_SOURCES, Reading, Source, Sources, Watch
from wflint.evaluate.values import Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts.actions import Asking, LostChange
from wflint.facts.values import Data, Origin, Situation, Use
from wflint.frameworks import describing, guards
from wflint.frameworks.calls import actions
from wflint.frameworks.pausing import Pause, Trial
from wflint.source import syntax
from wflint.source.file import Site

_STATUS_OF_A_REPLY = ("().is_error", "().is_success", "().ok", "().status_code")


class Asked(NamedTuple):
    """A pause, with its place in the history of the function that makes it."""

    place: Place
    pause: Pause
    situation: Situation
    question: Data | None
    answer: Source | None
    conditions: Sources
    moment: Moment
    before: Sequence[Moment]
    history: Sequence[Moment]
    """Of the whole root, which goes on growing."""
    shown: Sources
    rounds: Sources
    watch: Watch
    switches: frozenset[str]
    needs_an_entry: bool
    found_true: frozenset[Hashable]
    leaves_a_record: bool


class Changed(NamedTuple):
    """A task, which a resume does not run again, has changed an object of its caller's."""

    source: Source
    """Stands for what it has put there."""
    task: str
    callers: tuple[Site, ...]


def note_asking(
    vm: Interpreter,
    pause: Pause,
    question: Value = None,
    answer: Source | None = None,
    inner: Asked | None = None,
) -> None:
    """`inner` is the pause of a task that hands its answer back."""
    moment = vm.happen(pause)
    before = moment.earlier(vm.paths.known)
    vm.budget.spent += 100 + len(before)
    shown = influences_on(*reached_from([question]))
    changes = (each.happening for each in before if isinstance(each.happening, Changed))
    watched = shown.union(filter(None, [answer]), (each.source for each in changes))
    # What is put in the state outlasts the node only once the node returns it.
    in_the_state = reached_from(stored_parts(vm).slots.values())
    stored = {each.symbol for each in stored_by_the_root(vm) if shown & each.influences}
    stored -= {each.symbol for each in in_the_state if isinstance(each, Unknown)}
    watch = Watch(watched, {}, frozenset(stored))
    vm.stack.watches.append(watch)
    tests = guards.tests_before(moment, vm.branch_place(pause.place.at))
    vm.events.append(
        Asked(
            pause.place,
            pause,
            describing.situation(vm),
            inner.question if inner else describing.describe(vm, question) if answer else None,
            answer,
            _deciding(vm, pause.place.at) | _rounds(vm, syntax.While),
            moment,
            before,
            vm.paths.history.moments,
            shown,
            _rounds(vm, syntax.For, syntax.Comprehension),
            watch,
            guards.keys_tested(tests),
            guards.needs_an_entry(vm, tests),
            frozenset(_found_true(vm, tests)),
            bool(vm.heap.written_to_older(vm.stack.root.began, (Dict, List))),
        )
    )


def _found_true(vm: Interpreter, tests: Sequence[Assumption]) -> Iterator[Hashable]:
    for each in tests:
        if (tested := each.tested) and tested.access and vm.paths.decide(tested):
            yield from tested.access.steps[-1:]


def _rounds(vm: Interpreter, *kinds: type[Enclosing]) -> Sources:
    loops = [each for each in vm.enclosures if isinstance(each.node, kinds)]
    return influences_on(*(each.item for each in loops))


def deciding_exits(vm: Interpreter) -> Sources:
    """What the early exits that were not taken hang on."""
    return NO_SOURCES.union(*(each.cause.influences for each in _ways_to_exits(vm)))


def tested_since(vm: Interpreter, start: Site) -> Sources:
    """What the tests between a place in source and here hang on, those that raise included."""
    passed = (e for e in vm.paths.checks if vm.paths.known.decide(e.test) is (not e.holds))
    causes = (each.cause for each in (*vm.paths.assumptions, *_ways_to_exits(vm), *passed))
    later = (each for each in causes if each.at.file is start.file and each.at.start > start.start)
    return influences_on(*later)


def _ways_to_exits(vm: Interpreter) -> Iterator[Assumption]:
    exits = (exit for each in vm.paths.landings if each.kind != "raise" for exit in each.exits)
    return (each for exit in exits for each in exit.assumptions)


def replayed_in(vm: Interpreter, framework: str, trial: Trial, advice: str) -> Iterator[Asking]:
    """The pauses of a tool that a resume calls again. Only what it does before is followed."""
    own = [each for each in trial.events if isinstance(each, Asked) and vm.is_own(each.place)]
    for asking in askings_among(vm, framework, own):
        yield asking._replace(conditions=frozenset(), rounds=frozenset(), advice=advice)


def askings(vm: Interpreter, framework: str) -> Iterator[Asking]:
    own = [each for each in vm.noted(Asked) if vm.is_own(each.place)]
    return askings_among(vm, framework, own)


def askings_among(vm: Interpreter, framework: str, noted: Sequence[Asked]) -> Iterator[Asking]:
    for asked in noted:
        pause = asked.pause
        if pause.framework != framework:
            continue
        pauses = [each for each in asked.before if isinstance(each.happening, Pause)]
        yield Asking(
            where(vm, asked.place),
            framework,
            asked.situation,
            pause.as_witness(),
            pause.inner is not None,
            asked.question,
            describing.origin(vm, asked.answer) if asked.answer else None,
            describing.uses(asked.answer) if asked.answer else (),
            describing.origins(vm, asked.conditions),
            actions(vm, asked.before),
            actions(vm, _following(pauses, asked.history, among=asked.before)),
            actions(vm, _following([asked.moment], asked.history)),
            describing.origins(vm, asked.shown),
            describing.origins(vm, asked.rounds),
            _later_uses(vm, asked),
            switches=asked.switches,
            needs_an_entry=asked.needs_an_entry,
            found_true=asked.found_true,
            leaves_a_record=asked.leaves_a_record,
        )


def lost_changes(vm: Interpreter, framework: str) -> Iterator[LostChange]:
    for asked in vm.noted(Asked):
        is_own = asked.pause.framework == framework and vm.is_own(asked.place)
        used = {source for source, _ in asked.watch.uses} if is_own else set()
        for change in (each.happening for each in asked.before):
            if isinstance(change, Changed) and change.source in used:
                place = Place(change.source.at, change.callers, Circumstances())
                yield LostChange(
                    where(vm, place),
                    change.task,
                    change.callers[-1].location(),
                    asked.pause.as_witness(),
                )


def _later_uses(vm: Interpreter, asked: Asked) -> tuple[tuple[Origin, Use], ...]:
    """Of what the question is made from, only what may vary is of interest."""
    uses = sorted(asked.watch.uses, key=lambda each: each[0].order)
    found = (
        (describing.origin(vm, source), describing.use(use))
        for source, use in uses
        if isinstance(source, Reading) or (source is asked.answer and use.kind == "kept")
    )
    return tuple(dict.fromkeys(found))


def _following(
    starts: Sequence[Moment], history: Sequence[Moment], among: Sequence[Moment] | None = None
) -> list[Moment]:
    """The moments of a history that some way reaches from one of `starts`."""
    first = min((each.order for each in starts), default=None)
    follows = dict.fromkeys(starts, True)

    def is_reached(moment: Moment) -> bool:
        if moment not in follows:
            follows[moment] = moment.order > (first or 0) and any(map(is_reached, moment.previous))
        return follows[moment]

    reached = {each for each in history if is_reached(each)} if starts else set()
    return [each for each in (history if among is None else among) if each in reached]


def _deciding(vm: Interpreter, at: Site) -> Sources:
    """A test of whether a request has failed is no choice that the code makes."""
    assumptions = (*vm.branch_place(at).circumstances.assumptions, *_ways_to_exits(vm))
    choices = (
        each
        for each in assumptions
        if not (each.tested and each.tested.qualified_name.endswith(_STATUS_OF_A_REPLY))
    )
    return NO_SOURCES.union(*(each.cause.influences for each in choices))
