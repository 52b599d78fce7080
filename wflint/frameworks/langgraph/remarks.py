"""Tries a node and its router with answers, to see whether only a remark decides the way."""

import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from wflint.evaluate.asides import aside
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.sources import Use
from wflint.evaluate.values import MISSING, Value, is_same
from wflint.evaluate.wording import where
from wflint.facts.pauses import RouteByRemark
from wflint.frameworks.actions import Asked
from wflint.frameworks.langgraph.commands import SUPPOSED_ANSWER
from wflint.frameworks.langgraph.graphs import Graph, Node, Router
from wflint.frameworks.langgraph.model import Made
from wflint.frameworks.langgraph.nodes import call_node, try_node
from wflint.frameworks.pausing import unconditional_place

_MAX_VERDICTS = 4
_SOME_TEXT = "any other text"


class _Outcome(NamedTuple):
    update: Mapping[Hashable, Value]
    route: str


def routes_by_remarks(vm: Interpreter) -> Iterator[RouteByRemark]:
    for place, graph in vm.noted(Made):
        if isinstance(graph, Graph) and vm.is_own(place) and not graph.made_in.is_test:
            for router in (each for each in graph.routers if each.source in graph.nodes):
                yield from _of_router(vm, graph.nodes[router.source], router)


def _of_router(vm: Interpreter, node: Node, router: Router) -> Iterator[RouteByRemark]:
    asked = [e for e in try_node(vm, node.action, node.place.at).trial.events if type(e) is Asked]
    answer = asked[0].answer if len({each.place.at for each in asked}) == 1 else None
    tests = try_node(vm, router.function, router.place.at).state.uses if answer else ()
    test = next(filter(_is_for_a_blank, tests), None)
    if answer is None or test is None:
        return
    uses = [each for each in answer.uses if each.steps and isinstance(each.steps[0], str)]
    keys = list(dict.fromkeys(str((each.steps or ())[0]) for each in uses))
    for key, remark in itertools.permutations(keys if len(keys) == 2 else (), 2):
        words = (e.detail for e in uses if e.kind == "compared" and e.steps and e.steps[0] == key)
        texts = [w for each in words if isinstance(each, tuple) for w in each if type(w) is str]
        verdicts: list[Value] = [*dict.fromkeys(texts), _SOME_TEXT] if texts else [True, False]
        for blank in (None, "") if len(verdicts) <= _MAX_VERDICTS else ():
            tried = [_outcome(vm, node, router, {key: e, remark: blank}) for e in verdicts]
            first, *others = outcomes = [each for each in tried if each] or [_Outcome({}, "")]
            if len(outcomes) < len(tried) or any(each.route != first.route for each in others):
                continue
            remarked = _outcome(vm, node, router, {key: verdicts[-1], remark: _SOME_TEXT})
            if remarked and remarked.route != first.route:
                yield RouteByRemark(
                    where(vm, unconditional_place(vm, test.at)._replace(callers=())),
                    asked[0].place.at.location(),
                    node.name,
                    key,
                    remark,
                    blank,
                    first.route,
                    _leads_to(router, first.route),
                    _keys_that_differ(outcomes),
                )


def _is_for_a_blank(use: Use) -> bool:
    return bool(use.steps) and (use.kind == "truth" or use.detail == (None,))


def _outcome(
    vm: Interpreter, node: Node, router: Router, answer: dict[str, Value]
) -> _Outcome | None:
    """None unless both the update and the way that follows are known."""
    at = node.place.at

    def run() -> _Outcome | None:
        update = call_node(vm, node.action, at, vm.unknown(at, "is the state of a graph"))
        if not isinstance(update, Dict) or update.others:
            return None
        state = Dict(dict(update.slots))
        state.admit_others(vm.heap, vm.unknown(at, "is the state of a graph"))
        route = call_node(vm, router.function, at, state)
        return _Outcome(dict(update.slots), str.__str__(route)) if isinstance(route, str) else None

    vm.memo[SUPPOSED_ANSWER] = Dict(answer)
    try:
        with aside(vm, at):
            outcome = vm.try_out(run)
    finally:
        del vm.memo[SUPPOSED_ANSWER]
    return outcome if isinstance(outcome, _Outcome) else None


def _leads_to(router: Router, route: str) -> str:
    target = router.path_map.slots.get(route) if isinstance(router.path_map, Dict) else route
    return str.__str__(target) if isinstance(target, str) else ""


def _keys_that_differ(outcomes: Sequence[_Outcome]) -> frozenset[str]:
    first = outcomes[0].update
    return frozenset(
        str(key)
        for each in outcomes[1:]
        for key in (*first, *each.update)
        if not is_same(first.get(key, MISSING), each.update.get(key, MISSING))
    )
