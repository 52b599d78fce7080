"""Makes facts of a function's history: its outside calls, in order with its pauses."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.containers import Dict
from wflint.evaluate.happenings import Growth, OutsideCall
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.outside import contents, influences_on
from wflint.evaluate.paths import Circumstances
from wflint.evaluate.places import Place
from wflint.evaluate.sources import NO_SOURCES, Source, Sources
from wflint.evaluate.values import Template, Value
from wflint.evaluate.wording import where
from wflint.facts.actions import Action, Asking
from wflint.facts.values import Data, Situation
from wflint.frameworks import describing
from wflint.frameworks.pausing import Pause
from wflint.source import syntax

_MAX_ACTIONS = 60
_MAX_TEXT = 120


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


def note_asking(
    vm: Interpreter, pause: Pause, question: Value = None, answer: Source | None = None
) -> None:
    moment = vm.happen(pause)
    before = [each for each in moment.earlier() if _is_on_this_way(vm, each)]
    vm.budget.spent += 100 + len(before)
    vm.events.append(
        Asked(
            pause.place,
            pause,
            describing.situation(vm),
            describing.describe(vm, question) if answer else None,
            answer,
            _deciding(vm.branch_place(pause.place.at)) | deciding_exits(vm),
            moment,
            before,
            vm.paths.history.moments,
        )
    )


def deciding_exits(vm: Interpreter) -> Sources:
    """What the early exits that were not taken hang on."""
    exits = (exit for each in vm.paths.landings if each.kind != "raise" for exit in each.exits)
    return NO_SOURCES.union(*(each.cause.influences for exit in exits for each in exit.assumptions))


def askings(vm: Interpreter, framework: str) -> Iterator[Asking]:
    for asked in vm.noted(Asked):
        pause = asked.pause
        if pause.framework != framework or not vm.is_own(asked.place):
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
        )


def actions(vm: Interpreter, moments: Iterable[Moment]) -> tuple[Action, ...]:
    """Each place once."""
    found: dict[object, Action] = {}
    for moment in moments:
        happening = moment.happening
        if len(found) >= _MAX_ACTIONS:
            break
        if isinstance(happening, OutsideCall) or (
            isinstance(happening, Growth) and happening.outlives_root
        ):
            key = happening.place.at, happening.place.callers
            found[key] = found.get(key) or _action(vm, happening)
    return tuple(found.values())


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


def _is_on_this_way(vm: Interpreter, moment: Moment) -> bool:
    place = getattr(moment.happening, "place", None)
    assumptions = place.circumstances.assumptions if place else ()
    return not any(vm.paths.known.rule_out([(each.test, each.holds)]) for each in assumptions)


def _deciding(place: Place) -> Sources:
    return NO_SOURCES.union(*(each.cause.influences for each in place.circumstances.assumptions))


def _action(vm: Interpreter, happening: OutsideCall | Growth) -> Action:
    place, call = happening.place, happening.call
    nodes = (each.node for each in happening.enclosures)
    loops = (node.at.location() for node in nodes if isinstance(node, syntax.For | syntax.While))
    first = next(iter(call.positional), None)
    text = first.literals[0] if isinstance(first, Template) else first
    dicts = (each for each in contents(call.values) if isinstance(each, Dict))
    keys = (key for each in dicts for key in each.slots if isinstance(key, str))
    return Action(
        where(vm, place._replace(circumstances=Circumstances())),
        "call" if isinstance(happening, OutsideCall) else "growth",
        happening.name if isinstance(happening, OutsideCall) else "",
        tuple(site.excerpt(40) for site in (*place.callers, place.at)),
        text[:_MAX_TEXT] if isinstance(text, str) else None,
        frozenset((*call.named, *keys)),
        frozenset(loops),
        describing.origins(vm, _deciding(place)),
        describing.origins(vm, influences_on(*call.values)),
    )
