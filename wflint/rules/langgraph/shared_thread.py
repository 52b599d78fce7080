from wflint.rules import Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

RULE = Rule(
    code="AWF506",
    name="shared-thread",
    what="""
        Runs that overlap, or that belong to different users, share one checkpoint thread.

        That is one `thread_id` under `gather`, tasks or `batch`; a `checkpointer=True` subgraph
        under `Send`; or `checkpoint_ns` used to keep tenants apart.
    """,
    why="""
        A thread holds one history. The last run to write wins, so an answer reaches the wrong run,
        or one tenant reads another's state.
    """,
    example="""
        import asyncio

        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph

        builder = StateGraph(dict).add_node("pack", dict).add_edge(START, "pack")
        graph = builder.compile(checkpointer=InMemorySaver())


        async def pack(order):
            await graph.ainvoke({"order": order}, {"configurable": {"thread_id": "orders"}})


        async def pack_all(orders):
            await asyncio.gather(*(pack(order) for order in orders))
    """,
    instead="""
        import asyncio

        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph

        builder = StateGraph(dict).add_node("pack", dict).add_edge(START, "pack")
        graph = builder.compile(checkpointer=InMemorySaver())


        async def pack(order):
            await graph.ainvoke({"order": order}, {"configurable": {"thread_id": f"order-{order}"}})


        async def pack_all(orders):
            await asyncio.gather(*(pack(order) for order in orders))
    """,
    help="put the item or the tenant in the thread_id, and fan out stateless subgraphs",
    seen_on=SEEN_ON,
)
