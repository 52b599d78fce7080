"""What is done after a pause, whatever its answer."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.actions import Action, Asking
from wflint.facts.runs import Run
from wflint.facts.values import Origin
from wflint.facts.workflows import END, START, Node, Workflow
from wflint.findings import Related
from wflint.rules.queries.answers import hosts_of
from wflint.rules.queries.effects import effects_of, parting
from wflint.rules.queries.workflows import schedule_of, workflow_of

_MAX_NESTING = 4
_LOOK_UPS = ("fetch", "read")


class Sequel(NamedTuple):
    name: str
    """The call or the node, for a message."""
    acting: Related


def what_follows(facts: Facts, asking: Asking, *, is_updated: bool) -> Iterator[Sequel]:
    """With `is_updated`, a decision may come in the state, so what goes by that is left out."""
    for own in (asking, *_as_its_callers_see_it(facts, asking)):
        yield from _in_its_function(own, is_updated=is_updated)
        for graph, node in hosts_of(facts, own):
            names = schedule_of(facts, graph).following(node.name, by_fixed_edges=is_updated)
            is_last = not schedule_of(facts, graph).following(node.name)
            is_in_the_state = is_updated or _looks_up(own.after)
            for later in _nodes_from(facts, graph, [END] if is_last else names):
                yield from _in_a_node(later, is_in_the_state=is_in_the_state)
                is_in_the_state |= _looks_up(later.actions)


def _looks_up(actions: Iterable[Action]) -> bool:
    return any(each.effect.kind in _LOOK_UPS for each in actions)


def _as_its_callers_see_it(facts: Facts, asking: Asking) -> list[Asking]:
    """Where its task or its graph is run, unless that may look the decision up or ask again."""
    if any(each.effect.varies or each.effect.is_unsettled for each in asking.after):
        return []
    runs = (run for run in facts.of(Run) for use in run.result if use.kind != "read")
    used = {run.where.at for run in runs}
    outer = (each for each in facts.of(Asking) if each.is_inner and not each.answer)
    return [e for e in outer if e.witness.at == asking.where.at and e.where.at not in used]


def _in_its_function(asking: Asking, *, is_updated: bool) -> Iterator[Sequel]:
    for action in effects_of(asking.after):
        if not _may_be_decided(action, asking.conditions, is_in_the_state=is_updated):
            yield Sequel(f"`{parting(action, asking)[1]}`", _shown(action))
    if asking.guarded:
        yield Sequel(asking.guarded, Related(asking.situation.entry.at, "does not cancel it"))


def _in_a_node(node: Node, *, is_in_the_state: bool) -> Iterator[Sequel]:
    if node.kind == "tools":
        yield Sequel(quoted(node.name), Related(node.where.at, "runs the tools"))
    for action in effects_of(node.actions):
        is_by_the_state = is_in_the_state and node.state_uses and action.tested
        if not (is_by_the_state or _may_be_decided(action, frozenset(), is_in_the_state=False)):
            yield Sequel(quoted(node.name), _shown(action))


def _may_be_decided(action: Action, before: frozenset[Origin], *, is_in_the_state: bool) -> bool:
    """The decision may be looked up, where the service has stored it before it resumes."""
    kinds = {each.kind for each in action.tested - before}
    is_answered = any(each.kind == "answer" for each in action.conditions - before)
    is_looked_up = not kinds.isdisjoint((*_LOOK_UPS, "task"))
    return is_answered or is_looked_up or (is_in_the_state and "state" in kinds)


def _nodes_from(
    facts: Facts, graph: Workflow, names: list[str], depth: int = 0, *, may_leave: bool = True
) -> Iterator[Node]:
    """By fixed edges up to the next pause, into subgraphs and out to the graphs around."""
    schedule = schedule_of(facts, graph)
    for name in names:
        node = schedule.nodes.get(name)
        if name == START or (node and not node.pause):
            further = schedule.following(name, by_fixed_edges=True)
            further = further if schedule.following(name) else [END]
            names += [each for each in further if each not in names]
        if node and not node.pause:
            yield node
            for inner in _graphs_of(facts, node) if depth < _MAX_NESTING else ():
                yield from _nodes_from(facts, inner, [START], depth + 1, may_leave=False)
    if END in names and may_leave and depth < _MAX_NESTING:
        for outer, node in _nodes_that_are(facts, graph):
            following = schedule_of(facts, outer).following(node.name, by_fixed_edges=True)
            yield from _nodes_from(facts, outer, following, depth + 1)


def _graphs_of(facts: Facts, node: Node) -> list[Workflow]:
    inner = (workflow_of(facts, each) for each in node.runs if node.kind == "workflow")
    return [each for each in inner if each and each.kind == "graph"]


def _nodes_that_are(facts: Facts, graph: Workflow) -> Iterator[tuple[Workflow, Node]]:
    for outer in facts.of(Workflow):
        for node in outer.nodes:
            if any(each is graph for each in _graphs_of(facts, node)):
                yield outer, node


def _shown(action: Action) -> Related:
    return Related(action.where.at, action.effect.does)
