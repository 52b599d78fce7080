from wflint.rules import Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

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
)
