import difflib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.values import Constant
from wflint.facts.workflows import END, START, Decision, Workflow
from wflint.findings import Location, Related, RespellDestination
from wflint.rules import Fault, Rule
from wflint.rules.queries.answer_shapes import Routed, routed_answers
from wflint.rules.queries.breakpoints import Stray, strays
from wflint.rules.queries.pausing import own_runs
from wflint.rules.queries.state import in_words, parts_of
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import (
    faults_in_every_graph,
    workflow_of,
    workflows_outside_tests,
)


class _Way(NamedTuple):
    """A name that some code may lead to, in one graph."""

    chooser: Location
    """The `Command`, the `Send` or the router."""
    name: str
    fault: Fault | None


def check(facts: Facts) -> Iterator[Fault]:
    graphs = workflows_outside_tests(facts)
    ways = [way for each in graphs for way in (*_jumps(facts, each), *_routes(each))]
    faults: dict[Location, Fault] = {}
    for (chooser, _), fault in faults_in_every_graph(((e.chooser, e.name), e.fault) for e in ways):
        if chooser not in faults or faults[chooser].is_guess:
            faults[chooser] = fault
    yield from faults.values()
    yield from map(_breakpoint_at_nothing, strays(facts))
    yield from _loose_edges(graphs)
    yield from _updates_as_nothing(facts)
    yield from filter(None, map(_answer_to_nowhere, routed_answers(facts)))


def _answer_to_nowhere(routed: Routed) -> Fault | None:
    sent, word, graph, router = routed
    story = f"the graph takes the answer {quoted(word)} for where to go"
    if not (router and router.mapped):
        fault = _missing(graph, word, sent.where.at, story)
    elif word not in router.mapped:
        message = f"{story}, but it is not in the map of the router after {quoted(router.source)}"
        fault = _fault(graph, word, sent.where.at, message, router.mapped)
    else:
        return None
    return fault and fault._replace(where=sent.where, fixes=())


def _loose_edges(graphs: Sequence[Workflow]) -> Iterator[Fault]:
    ends = [
        ((at, name), _missing(graph, name, at, f"an edge {way} {quoted(name)}"))
        for graph in graphs
        for at, way, name in _ends(graph)
    ]
    # One wrong name in `add_node` leaves all its edges loose.
    found = {
        (fault.related, name): fault._replace(label="makes compile() raise")
        for (_, name), fault in reversed(faults_in_every_graph(ends))
    }
    return iter(found.values())


def _ends(graph: Workflow) -> Iterator[tuple[Location, str, str]]:
    for edge in graph.edges:
        yield from ((edge.where.at, "starts at", name) for name in edge.sources)
        yield edge.where.at, "leads to", edge.target
    yield from ((e.added_at, "starts at", e.source) for e in graph.decisions if e.added_at)


def _updates_as_nothing(facts: Facts) -> Iterator[Fault]:
    runs = (each for each in facts.derived(own_runs) if each.verb == "update")
    ways = []
    for run in runs:
        node, graph = run.options.get("as_node"), workflow_of(facts, run.workflow)
        # Names with underscores are LangGraph's own, and a namespace leads to a subgraph.
        name = node.value if isinstance(node, Constant) else None
        is_plain = isinstance(name, str) and not name.startswith("__")
        if is_plain and graph and not run.may_be_of_a_subgraph:
            story = f"this updates the state as {quoted(str(name))}"
            fault = _missing(graph, str(name), run.where.at, story)
            ways.append(((run.where.at, name), fault and fault._replace(where=run.where)))
    for _, fault in faults_in_every_graph(ways):
        yield fault._replace(label="raises InvalidUpdateError")


def _breakpoint_at_nothing(stray: Stray) -> Fault:
    where, name, workflow, is_for_one_call = stray
    outcome = "the run never stops there" if is_for_one_call else "building the graph raises"
    close = difflib.get_close_matches(name, [node.name for node in workflow.nodes], 1, 0.5)
    return Fault(
        f"the breakpoint names {quoted(name)}, which is no node, so {outcome}",
        where,
        "stops nothing",
        notes=tuple(f"did you mean {quoted(each)}?" for each in close),
        culprit=name,
        fixes=tuple(RespellDestination(where.at, name, each) for each in close),
        help='stop before "tools", or gate the tool with interrupt_on' * (workflow.kind == "agent"),
    )


def _jumps(facts: Facts, workflow: Workflow) -> Iterator[_Way]:
    for part in parts_of(workflow):
        for name, at, is_to_parent in part.jumps:
            parents = facts.derived(_parents)[workflow.where.at]
            for graph in parents if is_to_parent else [workflow]:
                story = f"{in_words(part)} goes to {quoted(name)}"
                story += " in the parent graph" * is_to_parent
                yield _Way(at, name, _missing(graph, name, at, story))


def _routes(graph: Workflow) -> Iterator[_Way]:
    jumps = {(each.at, each.name) for node in graph.nodes for each in node.jumps}
    for decision in graph.decisions:
        router = decision.router_at
        who = f"the router after {'START' if decision.source == START else quoted(decision.source)}"
        yield from (_Way(router, name, None) for name in decision.mapped if router)
        for name, at, _ in decision.unmapped:
            message = f"{who} may return {quoted(name)}, which is not in its map"
            repairs = _respellings(graph, name, router, decision.mapped) if router else []
            unmapped = _fault(graph, name, at, message, decision.mapped)._replace(
                fixes=tuple(each for each in repairs if each.right in decision.mapped),
                label="raises KeyError when it does",
                related=(Related(router, "the router"),) if router else (),
                help=f"add {quoted(name)} to the map, or to the router's Literal[...] result",
            )
            yield _Way(router or at, name, _weighed(unmapped, decision, name))
        settled = {each.name for each in decision.unmapped}
        targets = dict.fromkeys(each for route in decision.routes for each in route)
        for name, at, is_sent in targets:
            if name in settled or (at, name) in jumps:
                continue
            story = f"{who} {'sends' if is_sent else 'may lead'} to {quoted(name)}"
            fault = _missing(graph, name, at, story, None if is_sent else router)
            if is_sent or decision.mapped or not fault:
                yield _Way(at if is_sent or decision.mapped else router or at, name, fault)
            else:
                yield _Way(router or at, name, _weighed(fault, decision, name))


def _weighed(fault: Fault, decision: Decision, name: str) -> Fault | None:
    """A name that is like none of those at hand may be a last resort that is never needed."""
    is_the_only_way = decision.is_complete and len(decision.routes) == 1
    is_sure = fault.notes or is_the_only_way or name == END or decision.has_unused_path
    # Whoever wrote a map has said which of the results are meant to come.
    if decision.mapped and not is_sure and name not in decision.tested_for:
        return None
    return fault._replace(is_guess=not is_sure)


def _missing(
    graph: Workflow, name: str, at: Location, story: str, router: Location | None = None
) -> Fault | None:
    names = [node.name for node in graph.nodes]
    if not graph.has_all_nodes or name in (END, START, *names):
        return None
    fault = _fault(graph, name, at, f"{story}, but there is no such node", names)
    repairs = _respellings(graph, name, at, names)
    return fault._replace(fixes=tuple(each._replace(router=router) for each in repairs))


def _respellings(
    graph: Workflow, name: str, at: Location, names: Collection[str]
) -> list[RespellDestination]:
    """One, if the name is a near miss of END, or of one of `names` that no route leads to."""
    if name != END and name.strip("_").lower() == "end":
        return [RespellDestination(at, name, END, constant=("langgraph.graph", "END"))]
    taken = {each.name for choice in graph.decisions for route in choice.routes for each in route}
    taken.update(*(choice.used for choice in graph.decisions))
    close = difflib.get_close_matches(name, sorted(set(names) - taken - {name}), 1, 0.5)
    return [RespellDestination(at, name, each) for each in close]


def _fault(graph: Workflow, name: str, at: Location, message: str, names: Collection[str]) -> Fault:
    """It has a note if the name is a near miss."""
    meant = (
        "the constant END" if each.constant else quoted(each.right)
        for each in _respellings(graph, name, at, names)
    )
    return Fault(
        message,
        graph.where._replace(at=at, callers=(*graph.where.callers, graph.where.at)),
        "leads nowhere",
        (Related(graph.where.at, "the graph is compiled here"),),
        tuple(f"did you mean {each}?" for each in meant),
        culprit=name,
    )


def _parents(facts: Facts) -> defaultdict[Location, list[Workflow]]:
    parents = defaultdict(list)
    for workflow in facts.of(Workflow):
        for reference in workflow.inner:
            parents[reference.at].append(workflow)
    return parents


RULE = Rule(
    code="AWF511",
    name="unknown-node",
    what="""
        A `goto`, a `Send`, a router, an edge, a breakpoint or the `as_node` of an update names a
        node that the graph does not have, or a router can return something that is not in its map
        of paths. A router's result that is no near miss may never be needed, so it is a warning.
        The router's last resort is left alone if all paths of its map are used, and so is a result
        that the constants which the node before writes rule out.

        An answer that the project sends counts as such a name, if the graph takes it untested for
        where to go. So does each value of a `Literal` field in a model's structured reply that is
        taken for a `goto`. With `Command.PARENT`, the nodes of the parent graph count. The rule is
        silent in tests, and if another graph uses the same function and has the node.
    """,
    why="""
        `compile()` cannot see what a function returns. LangGraph logs a warning, drops the jump
        and ends the run as if it had succeeded, so the approved action never happens. A result
        that is missing from a map raises `KeyError`, but only on the day that it is returned. An
        edge to no node makes `compile()` raise.
    """,
    example="""
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import Command, interrupt


        def review(state):
            return Command(goto="pay_order" if interrupt("Pay?") == "yes" else END)


        builder = StateGraph(dict)
        builder.add_node(review)
        builder.add_node("pay", lambda state: print("paid"))
        builder.add_edge(START, "review")
        graph = builder.compile()
    """,
    instead="""
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import Command, interrupt


        def review(state):
            return Command(goto="pay" if interrupt("Pay?") == "yes" else END)


        builder = StateGraph(dict)
        builder.add_node(review)
        builder.add_node("pay", lambda state: print("paid"))
        builder.add_edge(START, "review")
        graph = builder.compile()
    """,
    help="use the name that add_node is given, or add the node",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
