"""Building a `Workflow` from nodes and edges, and finding where it fans out."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Table
from wflint.evaluate.values import SCALARS, Gap, Unknown, Value
from wflint.frameworks.adk.agents import as_unit, built, settled
from wflint.frameworks.adk.model import Link, Unit
from wflint.frameworks.pausing import unconditional_place

START = "START"

TABLE = Table({"google.adk.workflow.START": START})


class _Hop(NamedTuple):
    source: Value
    target: Value
    route: Value = None


@dataclasses.dataclass(frozen=True, eq=False)
class _Edge(Model):
    hop: _Hop


@TABLE.handles("google.adk.workflow.Edge")
def _edge(
    vm: Interpreter, call: Call, from_node: Value, to_node: Value, route: Value = None
) -> _Edge:
    return _Edge(_Hop(from_node, to_node, route))


@TABLE.handles("google.adk.workflow.node", "google.adk.workflow.FunctionNode")
def _node(
    vm: Interpreter, call: Call, node_like: Value = None, *, func: Value = None, **options: Value
) -> Value:
    if node_like is None and func is None:
        return Partial(TABLE["google.adk.workflow.node"], call)
    inner = as_unit(vm, node_like or func, call.at)
    options = {**inner.options, **inner.assigned.slots, "parallel_worker": False, **options}
    if call.more_named:
        options.setdefault("rerun_on_resume", call.more_named)
    unit = dataclasses.replace(inner, options=options, sites={**inner.sites, **call.sites})
    return built(vm, unit)


@TABLE.handles("google.adk.workflow.JoinNode")
def _join(vm: Interpreter, call: Call, **options: Value) -> Unit:
    return Unit("node", unconditional_place(vm, call.at), options, call.sites)


@TABLE.handles("google.adk.Workflow", "google.adk.workflow.Workflow")
def _workflow(vm: Interpreter, call: Call, *, edges: Value = (), **options: Value) -> Unit:
    positions: dict[Hashable, int] = {}
    children: list[Unit] = []

    def position(value: Value) -> int:
        identity = value.symbol if isinstance(value, Unknown) else id(value)
        if identity not in positions:
            positions[identity] = len(children)
            children.append(as_unit(vm, value, call.at))
        return positions[identity]

    items = [settled(vm, item) for item in vm.iterate(edges, call.at)]
    hops = [hop for item in items for hop in _hops(item)]
    links = [
        Link(None if source == START else position(source), position(target), route)
        for source, target, route in hops
    ]
    odd = (item for item in items if not isinstance(item, tuple | _Edge))
    gaps = (end for hop in hops for end in hop if isinstance(end, Gap))
    lost = [
        each if isinstance(each, Unknown) else vm.unknown(call.at, "has an edge of no known form")
        for each in (*odd, *gaps)
    ]
    unit = Unit("graph", unconditional_place(vm, call.at), options, call.sites, children)
    return built(vm, dataclasses.replace(unit, links=links, lost_edge=next(iter(lost), None)))


def _hops(item: Value) -> Iterator[_Hop]:
    if isinstance(item, _Edge):
        yield item.hop
    elif isinstance(item, tuple):
        for sources, targets in itertools.pairwise(map(_routed, item)):
            for (_, source), (route, target) in itertools.product(sources, targets):
                yield _Hop(source, target, route)


def _routed(element: Value) -> list[tuple[Value, Value]]:
    """The nodes in one element of a chain, each after the route that leads to it."""
    entries = element.slots.items() if isinstance(element, Dict) else [(None, element)]
    return [
        (route, node)
        for route, nodes in entries
        for node in (nodes if isinstance(nodes, tuple) else (nodes,))
    ]


def fan_outs(graph: Unit) -> Iterator[list[list[Unit]]]:
    """For each node that starts several at once: what only one of them leads to, as its arm."""
    if not graph.is_complete or graph.options.get("max_concurrency") == 1:
        return
    after: dict[int | None, list[int]] = {}
    together: dict[tuple[int | None, Hashable], list[int]] = {}
    for source, target, route in graph.links:
        after.setdefault(source, []).append(target)
        if isinstance(route, SCALARS):
            together.setdefault((source, route), []).append(target)
    for (source, _), targets in together.items():
        if len(targets) > 1:
            reaches = [_reach(after, target, source) for target in dict.fromkeys(targets)]
            arms = Counter(node for reach in reaches for node in reach)
            yield [[graph.children[n] for n in reach if arms[n] == 1] for reach in reaches]


def _reach(after: dict[int | None, list[int]], start: int, fork: int | None) -> list[int]:
    """What can follow `start` before the run comes round to the fork again."""
    reached, seen = [start], {start, fork}
    for node in reached:
        fresh = [each for each in dict.fromkeys(after.get(node, ())) if each not in seen]
        seen.update(fresh)
        reached += fresh
    return reached
