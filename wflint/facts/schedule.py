"""Works out which nodes of a graph can share a step."""

import functools
import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from wflint.facts.workflows import END, START, Edge, Target, Workflow

_MAX_WAYS = 300
_MAX_STEPS = 1_000
_MAX_CHOICES = 30

Route: TypeAlias = tuple[Target, ...]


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
    def __init__(self, graph: Workflow) -> None:
        self.graph = graph
        self.nodes = {node.name: node for node in graph.nodes}
        self.routes: dict[str, list[Route]] = {}
        """The outcomes of all the decisions that follow each node."""
        choosing = set[str]()
        for decision in graph.decisions:
            source, earlier = decision.source, self.routes.get(decision.source, [()])
            is_a_choice = sum(map(bool, decision.routes)) > 1
            # Two choices go by one state, so not every pair of their choices can come about.
            if is_a_choice and source in choosing:
                self.routes[source] = [*earlier, *decision.routes]
            else:
                self.routes[source] = self._combined(earlier, decision.routes) or [()]
            choosing.update([source] * is_a_choice)

    def _combined(self, some: Sequence[Route], others: Sequence[Route]) -> list[Route]:
        """Two decisions that can each lead nowhere are taken never to both lead on.

        A node that jumps on some answers most often has a router for the others.
        """

        def leads_on(route: Route) -> bool:
            return any(target.name != END for target in route)

        take_turns = not all(map(leads_on, some)) and not all(map(leads_on, others))
        pairs = itertools.product(some, others)
        return [a + b for a, b in pairs if not (take_turns and leads_on(a) and leads_on(b))]

    @functools.cached_property
    def steps(self) -> list[Step]:
        """Every step that can come about, until a way repeats itself.

        Each optional node doubles the ways, so past a limit only one way to each step is kept.
        """
        found = [Step((Target(START, self.graph.where.at),), frozenset(), ())]
        ways: dict[Hashable, set[frozenset[str]]] = {}
        for step in found:
            for following in self._after(step) if len(found) <= _MAX_STEPS else ():
                known = ways.setdefault(frozenset(following.names.items()), set())
                is_new = following.done not in known if len(found) <= _MAX_WAYS else not known
                if following.running and is_new:
                    known.add(following.done)
                    found.append(following)
        return found[1:]

    @property
    def is_cut_short(self) -> bool:
        return len(self.steps) >= _MAX_STEPS

    def following(self, name: str, *, by_fixed_edges: bool = False) -> list[str]:
        fixed = [edge.target for edge in self.graph.edges if name in edge.sources]
        routes = () if by_fixed_edges else self.routes.get(name, ())
        return list(dict.fromkeys([*fixed, *(each.name for route in routes for each in route)]))

    def reachable(self, starts: Iterable[str], *, by_fixed_edges: bool = False) -> set[str]:
        """Including `starts`."""
        found = list(starts)
        for name in found:
            following = self.following(name, by_fixed_edges=by_fixed_edges)
            found += [each for each in following if each not in found]
        return set(found)

    def _after(self, step: Step) -> Iterator[Step]:
        nodes = self.nodes
        waiting = [
            each for each in step.running if each.name in nodes and nodes[each.name].is_deferred
        ]
        if len(waiting) == len(step.running):
            waiting = []
        ran = step.names.keys() - {each.name for each in waiting}
        done = step.done | ran
        edges = tuple(
            edge
            for edge in self.graph.edges
            if not ran.isdisjoint(edge.sources) and done.issuperset(edge.sources)
        )
        fixed = [Target(edge.target, edge.where.at) for edge in edges]
        decisions = itertools.product(*(self.routes.get(name) or [()] for name in sorted(ran)))
        for routes in itertools.islice(decisions, _MAX_CHOICES):
            targets = [*waiting, *fixed, *itertools.chain(*routes)]
            plain = {each.name: each for each in targets if not each.is_sent}
            running = (*plain.values(), *(each for each in targets if each.is_sent))
            yield Step(tuple(each for each in running if each.name in nodes), done, edges)
