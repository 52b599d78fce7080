import re
from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.evaluate.faults import Fault, Place
from wflint.evaluate.interpreter import Interpreter
from wflint.frameworks.concurrency import Together
from wflint.frameworks.langgraph.graphs import Graph
from wflint.frameworks.langgraph.model import FRAMEWORK, SEEN_ON, Node
from wflint.frameworks.langgraph.nodes import own_graphs, trials
from wflint.frameworks.langgraph.schedule import schedule_of
from wflint.frameworks.langgraph.tools import ToolNode
from wflint.frameworks.pausing import Pause
from wflint.rules import Rule

_ONE_CALL_A_TURN = re.compile(
    rb"parallel_tool_calls[\"']?\]? ?[=:](?! ?True)|disable_parallel_tool_use"
    rb"|tool_calls ?= ?(\[.*tool_calls\[0\]\]|.*\[0?:1\])"
)


def check(vm: Interpreter) -> Iterator[Fault]:
    trials(vm)
    for place, members, _, _ in vm.noted(Together):
        # A subgraph keeps its own answers; only the node's own pauses share a list.
        own = [
            [
                each
                for each in member.events
                if isinstance(each, Pause) and each.framework == FRAMEWORK and not each.inner
            ]
            for member in members
        ]
        if len(pauses := [each[0] for each in own if each]) > 1:
            message = "several pauses run at once in one node, so their answers can swap"
            yield _fault(message, pauses, place, len(place.callers))
    for graph in own_graphs(vm):
        for node in graph.layout.nodes.values():
            if (
                not isinstance(node.action, ToolNode)
                or len(tools := node.action.pausing_tools(vm)) < 2
            ):
                continue
            if not _allows_one_call_a_turn(vm) and not _is_only_sent_to(vm, graph, node):
                names = [quoted(tool.name) for tool, _ in tools if isinstance(tool.name, str)]
                who = f"the tools {names[0]} and {names[1]}" if len(names) > 1 else "several tools"
                message = f"{who} pause in one node, so their answers can swap"
                made = node.action.place
                yield _fault(
                    message,
                    [pause for _, pause in tools],
                    made._replace(callers=(*node.place.callers, node.place.at, *made.callers)),
                    1,
                )


def _allows_one_call_a_turn(vm: Interpreter) -> bool:
    """The model is often set up by code that is never evaluated, so this goes by the text."""
    paths = {vm.entry.path, *(str(function.at.file.path) for function in vm.entered)}
    paths.update(vm.project.imports_of(vm.entry.path))
    return any(_ONE_CALL_A_TURN.search(vm.project.content(path)) for path in paths)


def _is_only_sent_to(vm: Interpreter, graph: Graph, node: Node) -> bool:
    """One `Send` a call gives each call a node of its own."""
    routes = [route for routes in schedule_of(vm, graph).routes.values() for route in routes]
    return any(each.sent_at and each.name == node.name for route in routes for each in route)


def _fault(message: str, pauses: list[Pause], place: Place, skip: int) -> Fault:
    related = (*pauses[0].witness(skip), *pauses[1].witness(skip))
    return Fault(RULE.code, message, place, "runs them at once", related, (pauses[0].chain(skip),))


RULE = Rule(
    code="AWF502",
    name="interrupts-cross",
    what="""
        Tools or awaitables that pause run at the same time inside one node.

        That is two pausing tools in one `ToolNode`, or pauses under `gather`, tasks or threads.
        `create_agent`, `parallel_tool_calls=False` and one `Send` a call are all safe.
    """,
    why="""
        A node's answers are matched to its pauses by order alone. On resume the node runs again,
        and whichever pause comes first takes the first answer, whatever it asked.
    """,
    example="""
        import asyncio

        from langgraph.types import interrupt


        async def confirm(action):
            return interrupt(f"{action}?")


        async def review(state):
            return {"answers": await asyncio.gather(confirm("refund"), confirm("close"))}
    """,
    instead="""
        import asyncio

        from langgraph.types import interrupt


        async def confirm(action):
            return interrupt(f"{action}?")


        async def review(state):
            return {"answers": [await confirm("refund"), await confirm("close")]}
    """,
    help="ask one after another, or give each pause a node of its own with Send",
    seen_on=SEEN_ON,
    legacy=check,
)
