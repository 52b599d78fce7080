"""Makes facts of the outside calls in a history."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from wflint.effects import GROWS, NO_EFFECT, RUNS_ANY_TOOL, Effect, effect_of
from wflint.effects.arguments import Arguments, settled
from wflint.effects.table import INSERTS, LABEL_KEYS, TIME_KEYS
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.happenings import Growth, OutsideCall
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Circumstances
from wflint.evaluate.reachable import contents, influences_on
from wflint.evaluate.sources import NO_SOURCES
from wflint.evaluate.values import (
    JoinedPath,
    Template,
    Unknown,
    Value,
    alternatives,
    is_same,
    possible_items,
)
from wflint.evaluate.wording import where
from wflint.facts.actions import Action
from wflint.frameworks import describing
from wflint.frameworks.concurrency import is_under_lock
from wflint.frameworks.guards import is_guarded, keys_found_unset, tests_before, with_their_parts
from wflint.source import syntax
from wflint.source.file import Site

_MAX_ACTIONS_OF_A_KIND = 60
_READS_A_BODY = (".json", ".read", ".text", "iter_lines")
_TAG = re.compile(r"\[[\w .:-]+\] ")
_OWNER = re.compile(r"\b\w+\.\Z")


def actions(vm: Interpreter, moments: Iterable[Moment]) -> tuple[Action, ...]:
    """Each place once. Calls that do nothing of note are left out."""
    moments = list(moments)
    calls = [each.happening for each in moments if isinstance(each.happening, OutsideCall)]
    makers = {each.result.symbol: each for each in calls}
    takes_a_lock = any(each.name.endswith("Lock().acquire") for each in calls)
    growths = (each.happening for each in moments if isinstance(each.happening, Growth))
    logged = [value for each in calls if each.effect.kind == "log" for value in each.call.values]
    entries = ((each.place.at, value) for each in growths for value in each.call.positional[-1:])
    logs = {at for at, value in entries if _is_an_entry_of_a_log(value, logged)}
    found: dict[tuple[Site, ...], Action] = {}
    named: set[tuple[Site, ...]] = set()
    counts = Counter[str]()
    for moment in moments:
        happening = moment.happening
        if not isinstance(happening, OutsideCall | Growth):
            continue
        way = (*happening.place.callers, happening.place.at)
        # What the settings say of a helper holds for all that it does.
        if way in found or any(way[: len(each)] == each for each in named):
            continue
        if isinstance(happening, Growth):
            is_a_log = happening.place.at in logs
            effect = GROWS if happening.outlives_root and not is_a_log else NO_EFFECT
        elif any(vm.named_calls) and vm.named_calls.effect_of(happening.name):
            effect = happening.effect
            named.add(way)
        else:
            effect = _effect(happening, makers)
        counts[effect.kind] += 1
        if effect.kind != "none" and counts[effect.kind] <= _MAX_ACTIONS_OF_A_KIND:
            action = _action(vm, moment, happening, effect)
            found[way] = action._replace(is_under_lock=True) if takes_a_lock else action
    return tuple(found.values())


def _effect(call: OutsideCall, makers: Mapping[int, OutsideCall]) -> Effect:
    effect, given = call.effect, call.call
    if effect.kind == "none" or (effect.kind == "log" and call.name != "builtins.print"):
        return NO_EFFECT
    if effect.kind in ("add", "built"):
        is_sent = any(_carries_out(each.name, call) for each in makers.values())
        effect = effect._replace(kind="write") if is_sent else NO_EFFECT
    # A request also carries the headers that its client was made with.
    values = contents((*given.values, *(call.result.objects() if effect.kind == "request" else ())))
    if effect.kind == "model" and any(map(_is_from_a_tool_call, given.values[:1])):
        tool = effect_of(call.name.rpartition(".")[0])  # One that is looked up by a constant.
        return tool if tool.varies else RUNS_ANY_TOOL
    entries = [*given.named.items()]
    entries += (pair for each in values if isinstance(each, Dict) for pair in each.slots.items())
    lasting = (key for key, value in entries if isinstance(key, str) and _is_set_for_good(value))
    asked = possible_items(value for key, value in entries if key == "query")
    queries = (text for each in asked for text in _texts(each, makers))
    texts = (text for value in given.values for text in _texts(value, makers))
    is_read = effect.kind == "request" and any(_reads(each, call) for each in makers.values())
    arguments = Arguments(tuple(texts), frozenset(lasting), not given.values, call.labels, is_read)
    return settled(effect, call.name, arguments._replace(query=next(queries, "")))


def _carries_out(name: str, prepared: OutsideCall) -> bool:
    """A row waits for the commit of its session, and a request that is built for `execute`."""
    if prepared.effect.kind == "built":
        return name.startswith(f"{prepared.name}().")
    if prepared.effect.is_guess:  # A set has `add` too, but is never committed.
        return name == f"{prepared.name.rpartition('.')[0]}.commit"
    return name.endswith((".begin", ".commit", ".flush"))


def _reads(call: OutsideCall, request: OutsideCall) -> bool:
    is_of_the_reply = call.name.startswith(request.name) and call.name.endswith(_READS_A_BODY)
    return is_of_the_reply and request.reading in call.result.influences


def _is_an_entry_of_a_log(value: Value, logged: Sequence[Value]) -> bool:
    """A line that has a `[tag]` or the time or is logged too, or a record of a timed event."""

    def is_one(entry: Value) -> bool:
        if isinstance(entry, Dict):
            return all(not entry.slots.keys().isdisjoint(keys) for keys in (LABEL_KEYS, TIME_KEYS))
        start = entry.literals[0] if isinstance(entry, Template) else entry
        return isinstance(start, str) and (
            _TAG.match(start) is not None
            or any(each.kind == "clock" for each in influences_on(entry))
            or any(is_same(entry, each) for each in logged)
        )

    return any(map(is_one, alternatives(value)))


def _is_from_a_tool_call(value: Value) -> bool:
    name = value.qualified_name if isinstance(value, Unknown) else ""
    return name.endswith((".args", ".tool_calls[]", ".tool_call"))


def _is_set_for_good(value: Value) -> bool:
    is_fresh = any(each.kind in ("chance", "clock") for each in influences_on(value))
    return not (is_fresh or value is None or value is False)


def _texts(value: Value, makers: Mapping[int, OutsideCall]) -> Iterator[str]:
    for each in alternatives(value):
        if isinstance(each, str):
            yield each
        elif isinstance(each, Template):
            yield "{}".join(each.literals)
        elif isinstance(each, JoinedPath):
            yield "/".join(text for part in each.segments for text in _texts(part, makers))
        elif isinstance(each, List | tuple):  # The words of a command.
            words = possible_items(each.items if isinstance(each, List) else each)
            yield " ".join(word for word in words if isinstance(word, str))
        elif isinstance(each, Unknown) and (maker := makers.get(each.symbol)):
            is_wrapper = maker.name.endswith((".text", ".SQL", ".dedent", ".split", ".strip"))
            if is_wrapper and maker.call.values:
                yield from _texts(maker.call.values[0], makers)
            elif maker.name == "urllib.request.Request":
                has_data = "data" in maker.call.named or len(maker.call.positional) > 1
                yield "POST" if has_data else "GET"
            else:
                yield each.qualified_name
        elif isinstance(each, Unknown) and each.qualified_name.startswith("tempfile."):
            yield each.qualified_name


def _action(
    vm: Interpreter, moment: Moment, happening: OutsideCall | Growth, effect: Effect
) -> Action:
    place = happening.place
    nodes = (each.node for each in happening.enclosures)
    loops = (node.at.location() for node in nodes if isinstance(node, syntax.For | syntax.While))
    branches = place.circumstances.assumptions
    tests = with_their_parts(tests_before(moment, place))
    action = Action(
        where(vm, place._replace(circumstances=Circumstances())),
        effect,
        "",
        tuple(map(_as_written, (*place.callers, place.at))),
        frozenset(loops),
        describing.origins(vm, NO_SOURCES.union(*(each.cause.influences for each in branches))),
        describing.origins(vm, influences_on(*happening.call.values)),
        is_guarded=is_guarded(vm, tests, happening.enclosures if effect.does in INSERTS else ()),
        unless_set=keys_found_unset(tests),
    )
    if effect.changes_something or effect.kind == "task":
        tested = NO_SOURCES.union(*(each.cause.influences for each in tests))
        action = action._replace(tested=describing.origins(vm, tested))
    if isinstance(happening, Growth):
        return action
    return action._replace(
        name=happening.name,
        result=describing.origin(vm, happening.reading) if happening.reading else None,
        is_under_lock=is_under_lock(happening.enclosures),
        holds_the_loop=happening.holds_the_loop,
    )


def _as_written(callee: Site) -> str:
    """With the name before its dot, which tells one `invoke` from another."""
    owner = _OWNER.search(callee.file.text[max(0, callee.start - 30) : callee.start])
    return (owner[0] if owner else "") + callee.excerpt(40)
