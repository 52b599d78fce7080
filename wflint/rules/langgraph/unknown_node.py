import difflib
from collections import defaultdict
from collections.abc import Collection, Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.workflows import END, START, Workflow
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.state import in_words, parts_of
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON


def check(facts: Facts) -> Iterator[Fault]:
    # One function may serve several graphs, each of which has only some of its destinations.
    found: list[tuple[object, Fault | None]] = []
    for workflow in facts.of(Workflow):
        found += (*_jumps(facts, workflow), *_routes(workflow))
    known = {identity for identity, fault in found if fault is None}
    return iter({key: fault for key, fault in found if fault and key not in known}.values())


def _jumps(facts: Facts, workflow: Workflow) -> Iterator[tuple[object, Fault | None]]:
    for part in parts_of(workflow):
        for name, at, is_to_parent in part.jumps:
            parents = facts.derived(_parents)[workflow.where.at]
            for graph in parents if is_to_parent else [workflow]:
                story = f"{in_words(part)} goes to {quoted(name)}"
                story += " in the parent graph" * is_to_parent
                yield (at, name), _missing(graph, name, at, story)


def _routes(graph: Workflow) -> Iterator[tuple[object, Fault | None]]:
    jumps = {(each.at, each.name) for node in graph.nodes for each in node.jumps}
    for decision in graph.decisions:
        router = decision.router_at
        source = "START" if decision.source == START else quoted(decision.source)
        unmapped = {each.name for each in decision.unmapped}
        yield from (((router, "map", name), None) for name in decision.mapped if router)
        for name, at, _ in decision.unmapped:
            message = (
                f"the router after {source} can return {quoted(name)}, which is not in its map"
            )
            fault = _fault(graph, name, at, message, decision.mapped)._replace(
                label="raises KeyError when it does",
                # Unless the map has a name to spare, this last resort may never be needed.
                is_guess=name != END and not decision.has_unused_path,
                related=(Related(router, "the router"),) if router else (),
                help=f"add {quoted(name)} to the map, or to the router's Literal[...] result",
            )
            yield (router or at, "map", name), fault
        targets = dict.fromkeys(each for route in decision.routes for each in route)
        for name, at, is_sent in targets:
            if name not in unmapped and (at, name) not in jumps:
                story = (
                    f"the router after {source} {'sends' if is_sent else 'leads'} to {quoted(name)}"
                )
                yield (router or at, name), _missing(graph, name, at, story)


def _missing(graph: Workflow, name: str, at: Location, story: str) -> Fault | None:
    names = [node.name for node in graph.nodes]
    if graph.kind != "graph" or not graph.is_complete or name in (END, START, *names):
        return None
    return _fault(graph, name, at, f"{story}, but there is no such node", names)


def _fault(graph: Workflow, name: str, at: Location, message: str, names: Collection[str]) -> Fault:
    close = [quoted(each) for each in difflib.get_close_matches(name, sorted(names), 1, 0.5)]
    meant = ["the constant END"] if name.strip("_").lower() == "end" else close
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
        A `goto`, a `Send` or a router names a node that the graph does not have, or a router can
        return something that is not in its map of paths. That is a warning if it may be a last
        resort that is never needed.

        With `Command.PARENT`, the nodes of the parent graph count. The rule is silent if another
        graph uses the same function and has the node.
    """,
    why="""
        `compile()` cannot see what a function returns. LangGraph logs a warning, drops the jump
        and ends the run as if it had succeeded, so the approved action never happens. A result
        that is missing from a map raises `KeyError`, but only on the day that it is returned.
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
