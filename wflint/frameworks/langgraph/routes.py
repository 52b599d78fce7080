"""Where a node's `Command` or a router can send a run."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from wflint.evaluate.blind import closure_of
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.reachable import contents
from wflint.evaluate.sources import Source, Steps
from wflint.evaluate.state import Root
from wflint.evaluate.types import LiteralType, declared
from wflint.evaluate.values import (
    SCALARS,
    Choice,
    Gap,
    Object,
    Test,
    Unknown,
    Value,
    alternatives,
    may_be_missing,
    possible_items,
)
from wflint.facts.state import Schema, Write
from wflint.facts.workflows import END, Decision, Jump, Node, Target
from wflint.frameworks.describing import Record, uses
from wflint.frameworks.langgraph.commands import PARENT
from wflint.frameworks.langgraph.graphs import Graph, Router
from wflint.frameworks.langgraph.nodes import as_declared, call_node, try_node
from wflint.frameworks.langgraph.schemas import annotated_schemas, fields_of
from wflint.frameworks.langgraph.updates import commands_in
from wflint.frameworks.pausing import Trial
from wflint.source.file import Site

_MAX_GAPS = 30
_MAX_RESULTS = 64
_TESTS = ("compared", "counted", "matched", "sought", "truth")
_TOOLS_CONDITIONS = ("prebuilt.tools_condition", "prebuilt.tool_node.tools_condition")


def decisions_of(
    vm: Interpreter, graph: Graph, described: Sequence[Node], schema: Schema
) -> Iterator[Decision]:
    for name, node in graph.nodes.items():
        returned = alternatives(try_node(vm, node.action, node.place.at).trial.returned)
        commands = [each for each in returned if isinstance(each, Record) and _goes_to(each)]
        if commands:
            gotos = [
                (each.at, goto) for each in commands for goto in alternatives(each.fields["goto"])
            ]
            routes = [route for at, goto in gotos for route in _routes(goto, None, at)]
            is_complete = not any(
                isinstance(each, Unknown) for each in (*returned, *(goto for _, goto in gotos))
            )
            routes += [()] * (len(commands) < len(returned))
            yield Decision(name, tuple(dict.fromkeys(routes)), is_complete=is_complete)
    for router in graph.routers:
        writes = _plain_writes(described, router.source, schema)
        decision = _decision_of(vm, router, writes)
        names = {each.name for route in decision.routes for each in route}
        if decision.unmapped or not names <= {END, *graph.nodes}:
            decision = _without(decision, _ruled_out(vm, graph, router, writes))
        yield decision


def _ruled_out(vm: Interpreter, graph: Graph, router: Router, writes: Sequence[Write]) -> set[str]:
    """The results that a router never gives after what its node is sure to have written."""
    node, at = graph.nodes.get(router.source), router.place.at
    if node is None or not writes:
        return set()
    returned = alternatives(try_node(vm, node.action, node.place.at).trial.returned)
    updates = [each.fields.get("update") if isinstance(each, Record) else each for each in returned]
    written = {each.key: _constants_under(each.key, updates) for each in writes}
    if not any(written.values()):
        return set()

    def call() -> Value:
        state = vm.tracked(Source("state", at), "is the state of a graph")
        for key in filter(written.get, written):
            vm.paths.known.assume(vm.heap, Test(state.part(key).symbol, "in", written[key]), True)
        return call_node(vm, router.function, at, state)

    start = len(vm.events)
    with vm.afresh(Root(at, router.function, is_hosted=True)):
        left = alternatives(vm.try_out(call))
    # The first run has noted all that the router does.
    vm.events[start:] = [each for each in vm.events[start:] if each.place.callers[:1] != (at,)]
    if not all(isinstance(each, str) for each in left):
        return set()
    results = alternatives(try_node(vm, router.function, at).trial.returned)
    return {_text(each) for each in results if isinstance(each, str) and each not in left}


def _constants_under(key: str, updates: Sequence[Value]) -> tuple[Value, ...]:
    """Empty unless every one of the updates has a constant there."""
    entries = [each.slots.get(key, each) if isinstance(each, Dict) else Dict() for each in updates]
    options = tuple(option for each in entries for option in alternatives(each))
    is_sure = not any(map(may_be_missing, entries))
    return options if is_sure and all(isinstance(each, SCALARS) for each in options) else ()


def _without(decision: Decision, results: set[str]) -> Decision:
    """With a map of paths, the routes are those of the map, and so stay."""
    routes = (
        e for e in decision.routes if decision.mapped or all(t.name not in results for t in e)
    )
    unmapped = (each for each in decision.unmapped if each.name not in results)
    return decision._replace(routes=tuple(routes), unmapped=tuple(unmapped))


def _plain_writes(nodes: Sequence[Node], name: str, schema: Schema) -> list[Write]:
    """Those of one node that no reducer changes."""
    reduced = {each.name for each in schema.keys if each.merging != "none"}
    updates = (update for node in nodes if node.name == name for update in node.updates)
    return [write for each in updates for write in each.writes if write.key not in reduced]


def _decision_of(vm: Interpreter, router: Router, writes: Sequence[Write]) -> Decision:
    path_map, at = router.path_map, router.place.at
    trial, state = try_node(vm, router.function, at)
    values = alternatives(trial.returned)
    if isinstance(router.function, Unknown) and router.function.qualified_name.endswith(
        _TOOLS_CONDITIONS
    ):
        values = ["tools", END]
    passed_on = [name for each in values for name in _passed_on(each, state, writes)]
    values += passed_on
    routes = [route for value in values for route in _routes(value, path_map, at)]
    is_open = not values or any(isinstance(value, Unknown) for value in values)
    if is_open and path_map is not None:
        declared = path_map.parts() if isinstance(path_map, Dict) else vm.iterate(path_map, at)
        routes += [
            (Target(_text(name), at.location()),) for name in declared if isinstance(name, str)
        ]
        is_open = not all(isinstance(name, str) for name in declared)
    closure = closure_of(as_declared(router.function))
    mapped = _keys_of(vm, router, closure)
    returned = [name for each in values for name in _names_in(each)] if mapped else []
    return Decision(
        router.source,
        tuple(dict.fromkeys(routes)),
        uses(state),
        not is_open,
        closure.node.at.location() if closure else None,
        tuple(Target(name, at.location()) for name in returned if name not in mapped),
        mapped,
        mapped.intersection(returned),
        has_unused_path=not any(isinstance(each, Unknown) for each in values)
        and not mapped.issubset(returned),
        sees_the_update=not any(
            fields_of(vm, each).keys for each in annotated_schemas(vm, router.function)
        ),
        added_at=at.location(),
        returned_part=_steps_from(state, trial.returned) if mapped or path_map is None else (),
        tested_for=frozenset(
            _text(each) for each in (*_results(trial)[:-1], *passed_on) if isinstance(each, str)
        ),
    )


def _passed_on(result: Value, state: Source, writes: Sequence[Write]) -> list[str]:
    """What the node before has written to a key that its router returns, if that is set at all."""
    steps = _steps_from(state, result)
    tests = {(use.kind, use.steps) for use in state.uses if use.kind in _TESTS}
    if not tests <= {("truth", steps)}:
        return []
    return [name for write in writes if (write.key,) == steps for name in write.names]


def _results(trial: Trial) -> list[Value]:
    """Those of a function's branches, in order. One that it gives after a failure is left out."""
    depth = min((each.depth for each in trial.returns), default=0)
    own = (each for each in trial.returns if each.depth == depth and not each.is_in_a_handler)
    pending, results = [each.value for each in own][::-1], list[Value]()
    while pending and len(results) < _MAX_RESULTS:
        value = pending.pop()
        if isinstance(value, Choice) and value.condition:
            pending += reversed(value.holds)
        else:
            results.append(value)
    return results


def _steps_from(state: Source, value: Value) -> Steps:
    access = value.access if isinstance(value, Unknown) else None
    return access.steps if access and access.source is state else ()


def _keys_of(vm: Interpreter, router: Router, function: Closure | None) -> frozenset[str]:
    """Those of a router's map of paths, if they are all known. A `Literal` result makes one too."""
    given = router.path_map
    if given is None and function and function is router.function:
        kind, _, is_union = declared(vm, function.node.returns, function.home)
        given = kind.constants if isinstance(kind, LiteralType) and not is_union else None
    keys = () if given is None else vm.iterate(given, router.place.at)
    is_known = not any(isinstance(each, Object) for each in keys)
    return frozenset(_text(each) for each in keys if is_known and isinstance(each, str))


def jumps_of(returned: Value) -> tuple[Jump, ...]:
    found = []
    for command in commands_in(returned):
        graph = command.fields.get("graph")
        for goto in _destinations(command.fields.get("goto")) if graph in (None, PARENT) else ():
            if target := _target(goto, None, command.at):
                found.append(Jump(target.name, target.at, graph == PARENT))
    return tuple(dict.fromkeys(found))


def _names_in(value: Value) -> list[str]:
    return [_text(each) for each in _destinations(value) if isinstance(each, str)]


def _destinations(value: Value) -> Iterator[Value]:
    """A gap also holds what its loop went over, and the texts inside that are no destinations."""
    for option in alternatives(value):
        yield from (each for each in possible_items(_items_of(option)) if isinstance(each, str))
    yield from (each for each in contents([value]) if isinstance(each, Record))


def _items_of(value: Value) -> Sequence[Value]:
    if isinstance(value, List):
        return value.items
    return value if isinstance(value, tuple) else [value]


def _routes(value: Value, path_map: Value, at: Site) -> Iterator[tuple[Target, ...]]:
    """Two names that are each added to a list under a condition may exclude each other."""
    if isinstance(value, Unknown):
        return
    items = _items_of(value)
    sure = _with_later_rounds(items)
    gaps = (each for each in items if isinstance(each, Gap))
    held = itertools.islice(possible_items(gaps), _MAX_GAPS)
    for names in (sure, *([*sure, each] for each in held if isinstance(each, str))):
        yield tuple(filter(None, (_target(each, path_map, at) for each in names)))


def _goes_to(command: Record) -> bool:
    return "goto" in command.fields and "graph" not in command.fields


def _target(value: Value, path_map: Value, at: Site) -> Target | None:
    if isinstance(value, Record) and value.kind == "Send":
        name = value.fields["node"]
        return Target(_text(name), value.at.location(), True) if isinstance(name, str) else None
    if isinstance(path_map, Dict):
        value = path_map.slots.get(value) if isinstance(value, str | int) else None
    return Target(_text(value), at.location()) if isinstance(value, str) else None


def _text(name: str) -> str:
    """Of a member of a `StrEnum` too."""
    return str.__str__(name)


def _with_later_rounds(items: Sequence[Value]) -> list[Value]:
    """A gap may hold alternatives; only a `Send` that one line makes twice is surely a fan-out."""
    sure = [item for item in items if not isinstance(item, Gap)]
    possible = possible_items(item for item in items if isinstance(item, Gap))
    held = [each for each in itertools.islice(possible, _MAX_GAPS) if isinstance(each, Record)]
    sites = Counter(each.at for each in (*sure, *held) if isinstance(each, Record))
    return [*sure, *(each for each in held if sites[each.at] > 1)]
