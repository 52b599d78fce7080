import asyncio

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph


async def audit() -> None:
    plan = StateGraph(MessagesState)
    plan.add_node("idle", lambda _: None)
    plan.add_edge(START, "idle")
    async with AsyncSqliteSaver.from_conn_string(":memory:") as store:
        compiled = plan.compile(checkpointer=store)
        where = {"configurable": {"thread_id": "audit"}}
        await compiled.ainvoke({"messages": ["x"]}, where)
        for step in compiled.get_state_history(where):
            print(step.next)


if __name__ == "__main__":
    asyncio.run(audit())
