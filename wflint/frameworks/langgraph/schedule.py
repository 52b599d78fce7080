"""Works out which nodes of a graph can share a step."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import MISSING, Gap, Unknown, Value, alternatives
from wflint.frameworks.langgraph.graphs import Graph, trial_of
from wflint.frameworks.langgraph.model import START, Edge, Record, Router
from wflint.frameworks.pausing import try_function
from wflint.source.file import Site

_MAX_STEPS = 300
_MAX_CHOICES = 30


class Target(NamedTuple):
    name: str
    sent_at: Site | None = None
    """Set if it is reached by a `Send`, of which there can be several."""


Route = tuple[Target, ...]
"""Where one decision leads, all at once."""


class Step(NamedTuple):
    """One step of one way through the graph."""

    running: tuple[Target, ...]
    done: frozenset[str]
    edges: tuple[Edge, ...]
    """The fixed edges that started nodes of this step."""

    @property
    def names(self) -> Counter[str]:
        return Counter(target.name for target in self.running)


class Schedule:
    def __init__(self, vm: Interpreter, graph: Graph) -> None:
        self._vm = vm
        self.layout = layout = graph.layout
        self.routes: dict[str, list[Route]] = {}
        """The decisions that each node, or a router after it, can make."""
        for name, node in layout.nodes.items():
            returned = list(alternatives(awaited(trial_of(vm, node).returned)))
            gotos = [each.fields["goto"] for each in returned if _goes_to(each)]
            if gotos:
                self.routes[name] = [route for goto in gotos for route in self._routes(goto, None)]
                self.routes[name] += [()] * (len(gotos) < len(returned))
        for router in layout.routers:
            earlier, own = self.routes.get(router.source, [()]), self._routes_of(router)
            self.routes[router.source] = [a + b for a, b in itertools.product(earlier, own)]

    def steps(self) -> Iterator[Step]:
        """Every step that can come about, until a way repeats itself."""
        pending = [Step((Target(START),), frozenset(), ())]
        seen: set[object] = set()
        for step in pending:
            for following in self._after(step):
                identity = frozenset(following.names.items()), following.done
                if following.running and identity not in seen and len(seen) < _MAX_STEPS:
                    seen.add(identity)
                    pending.append(following)
                    yield following

    def reachable(self, starts: Sequence[str], *, by_fixed_edges: bool = False) -> set[str]:
        """Including `starts`."""
        found = list(starts)
        for name in found:
            following = [edge.target for edge in self.layout.edges if name in edge.sources]
            if not by_fixed_edges:
                following += [
                    target.name for route in self.routes.get(name, ()) for target in route
                ]
            found += [each for each in dict.fromkeys(following) if each not in found]
        return set(found)

    def _after(self, step: Step) -> Iterator[Step]:
        names = step.names
        nodes = self.layout.nodes
        waiting = [
            each for each in step.running if each.name in nodes and nodes[each.name].is_deferred
        ]
        if len(waiting) == len(step.running):
            waiting = []
        ran = names.keys() - {each.name for each in waiting}
        done = step.done | ran
        edges = tuple(
            edge
            for edge in self.layout.edges
            if ran & set(edge.sources) and done >= set(edge.sources)
        )
        decisions = itertools.product(*(self.routes.get(name) or [()] for name in sorted(ran)))
        for routes in itertools.islice(decisions, _MAX_CHOICES):
            targets = [
                *waiting,
                *(Target(edge.target) for edge in edges),
                *itertools.chain(*routes),
            ]
            plain = dict.fromkeys(each for each in targets if not each.sent_at)
            running = (*plain, *(each for each in targets if each.sent_at))
            yield Step(tuple(each for each in running if each.name in nodes), done, edges)

    def _routes_of(self, router: Router) -> list[Route]:
        function, path_map = router.function, router.path_map
        returned = (
            MISSING
            if isinstance(function, Unknown)
            else try_function(self._vm, function, router.place.at).returned
        )
        values = list(alternatives(awaited(returned)))
        routes = [route for value in values for route in self._routes(value, path_map)]
        if not values or any(isinstance(value, Unknown) for value in values):
            is_map = isinstance(path_map, Dict)
            declared = (
                path_map.slots.values() if is_map else self._vm.iterate(path_map, router.place.at)
            )
            routes += [(Target(name),) for name in declared if isinstance(name, str)]
        return routes or [()]

    def _routes(self, value: Value, path_map: Value) -> Iterator[Route]:
        for option in alternatives(value):
            items = (
                option.items
                if isinstance(option, List)
                else option
                if isinstance(option, tuple)
                else [option]
            )
            if not isinstance(option, Unknown):
                targets = (_target(each, path_map) for each in _with_later_rounds(items))
                yield tuple(filter(None, targets))


def _goes_to(value: Value) -> bool:
    return isinstance(value, Record) and "goto" in value.fields and "graph" not in value.fields


def _target(value: Value, path_map: Value) -> Target | None:
    if isinstance(value, Record) and value.kind == "Send":
        name = value.fields["node"]
        return Target(name, value.at) if isinstance(name, str) else None
    name = (
        path_map.slots.get(value)
        if isinstance(path_map, Dict) and isinstance(value, str | int)
        else value
    )
    return Target(name) if isinstance(name, str) else None


def _with_later_rounds(items: Sequence[Value]) -> list[Value]:
    """A gap may hold alternatives; only a `Send` that one line makes twice is surely a fan-out."""
    sure = [item for item in items if not isinstance(item, Gap)]
    held: dict[int, Record] = {}
    gaps = [item for item in items if isinstance(item, Gap)]
    for gap in itertools.islice(gaps, _MAX_CHOICES):
        gaps += [each for each in gap.holds if isinstance(each, Gap)]
        held.update({id(each): each for each in gap.holds if isinstance(each, Record)})
    sites = Counter(each.at for each in (*sure, *held.values()) if isinstance(each, Record))
    return [*sure, *(each for each in held.values() if sites[each.at] > 1)]


def schedule_of(vm: Interpreter, graph: Graph) -> Schedule:
    key = id(graph), Schedule
    if key not in vm.memo:
        vm.memo[key] = graph, Schedule(vm, graph)
    schedule: Schedule = vm.memo[key][1]
    return schedule
