import difflib
import re
from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.evaluate.faults import Fault
from wflint.evaluate.interpreter import Interpreter
from wflint.frameworks.langgraph.agents import Gated
from wflint.frameworks.langgraph.graphs import pauses_of
from wflint.frameworks.langgraph.model import SEEN_ON, Edge, Hosted
from wflint.frameworks.langgraph.nodes import own_graphs
from wflint.frameworks.langgraph.schedule import Schedule, schedule_of
from wflint.frameworks.pausing import fault_with_witness
from wflint.rules import Rule

_ONLY_WATCHES = re.compile(r"(?<![a-z])(log(ger|ging)?|audit|metrics|telemetry|trace)(?![a-z])")


def check(vm: Interpreter) -> Iterator[Fault]:
    yield from _gates_on_nothing(vm)
    for graph in own_graphs(vm):
        for gate, node in graph.layout.nodes.items():
            if graph.layout.is_complete and (pauses := pauses_of(vm, node)):
                schedule = schedule_of(vm, graph)
                for edge, when in (*_despite(schedule, gate), *_before(schedule, gate)):
                    message = (
                        f"{quoted(edge.target)} runs {when} the answer that {quoted(gate)} asks for"
                    )
                    place = edge.place._replace(
                        callers=(*graph.place.callers, graph.place.at, *edge.place.callers)
                    )
                    yield fault_with_witness(
                        RULE.code, message, place, "this edge is always taken", pauses[0]
                    )


def _gates_on_nothing(vm: Interpreter) -> Iterator[Fault]:
    # One policy may serve several agents, each of which has only some of the tools.
    elsewhere = [each.tool_name for each in vm.noted(Hosted)]
    for place, gated, available in vm.noted(Gated):
        for name in (each for each in gated if each not in (*available, *elsewhere)):
            close = difflib.get_close_matches(name, available, 1)
            if close or name in place.at.file.text:
                message = (
                    f"interrupt_on names {quoted(name)}, which is not one of the agent's tools"
                )
                notes = tuple(f"did you mean {quoted(each)}?" for each in close)
                yield Fault(RULE.code, message, place, "guards nothing", notes=notes, culprit=name)


def _chosen_by(schedule: Schedule, gate: str) -> set[str]:
    """The nodes that some of the gate's decisions lead to, and others do not."""
    # To name no node is to leave it to the fixed edges, which is no refusal.
    routes = [{each.name for each in route} for route in schedule.routes.get(gate, ()) if route]
    return set.union(*routes) - set.intersection(*routes) if routes else set()


def _despite(schedule: Schedule, gate: str) -> Iterator[tuple[Edge, str]]:
    """A fixed edge is taken besides whatever a node decides."""
    for edge in schedule.layout.edges:
        if (
            edge.sources == (gate,)
            and edge.target in _chosen_by(schedule, gate) & schedule.layout.nodes.keys()
        ):
            yield edge, "regardless of"


def _before(schedule: Schedule, gate: str) -> Iterator[tuple[Edge, str]]:
    """Another edge starts what follows the gate, while the gate is still to come."""
    layout = schedule.layout
    following = _chosen_by(schedule, gate) | {
        edge.target for edge in layout.edges if edge.sources == (gate,)
    }
    guarded = {
        name
        for name in following & layout.nodes.keys()
        if not layout.nodes[name].is_deferred
        and not _ONLY_WATCHES.search(name)
        and gate not in schedule.reachable([name])
    }
    for step in schedule.steps() if guarded else ():
        for edge in step.edges:
            is_early = edge.target in guarded and gate not in step.done
            if is_early and gate in schedule.reachable(list(step.names), by_fixed_edges=True):
                yield edge, "before"


RULE = Rule(
    code="AWF504",
    name="approval-bypassed",
    what="""
        A node that an approval guards can run before the answer, or whatever the answer is.

        That is a fixed edge beside `Command(goto=...)` or a router, another edge that reaches the
        node sooner, or an `interrupt_on` key that names none of the agent's tools.
    """,
    why="""
        Edges add up: LangGraph starts a node when any one of them fires. The person is asked and
        says no, and the action has run all the same.
    """,
    example="""
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import Command, interrupt


        def approve(state):
            return Command(goto="deploy" if interrupt("Deploy?") == "yes" else END)


        builder = StateGraph(dict)
        builder.add_node(approve)
        builder.add_node("deploy", lambda state: print("deployed"))
        builder.add_edge(START, "approve")
        builder.add_edge("approve", "deploy")
        graph = builder.compile()
    """,
    instead="""
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import Command, interrupt


        def approve(state):
            return Command(goto="deploy" if interrupt("Deploy?") == "yes" else END)


        builder = StateGraph(dict)
        builder.add_node(approve)
        builder.add_node("deploy", lambda state: print("deployed"))
        builder.add_edge(START, "approve")
        graph = builder.compile()
    """,
    help="remove the extra edge, join with add_edge([a, b], c), or name the tool exactly",
    seen_on=SEEN_ON,
    legacy=check,
)
