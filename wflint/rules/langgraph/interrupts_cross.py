from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts, Where
from wflint.facts.pauses import Witness
from wflint.facts.runs import Overlap
from wflint.facts.workflows import Workflow
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import runs_calls_together


def check(facts: Facts) -> Iterator[Fault]:
    for overlap in facts.of(Overlap):
        pauses = [arm.pause for arm in overlap.arms if arm.pause]
        if overlap.framework == "langgraph" and len(pauses) > 1:
            yield _fault("several pauses run at once", pauses, overlap.where)
    for graph in facts.of(Workflow):
        for node in graph.nodes:
            tools = [tool for tool in node.tools if tool.pause]
            if len(tools) > 1 and runs_calls_together(graph, node):
                names = [quoted(tool.name) for tool in tools if tool.name]
                who = f"the tools {names[0]} and {names[1]}" if len(names) > 1 else "several tools"
                yield _fault(
                    f"{who} pause", [tool.pause for tool in tools if tool.pause], node.where
                )


def _fault(what: str, pauses: list[Witness], where: Where) -> Fault:
    message = f"{what} in one node, so their answers can swap"
    related = (*pauses[0].calls, *pauses[1].calls)
    return Fault(message, where, "runs them at once", related, (pauses[0].note,))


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
    check=check,
    blames_caller=False,
)
