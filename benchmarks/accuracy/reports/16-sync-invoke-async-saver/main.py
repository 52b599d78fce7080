import asyncio

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import MessagesState, StateGraph

session = {"configurable": {"thread_id": "7"}}


async def greet() -> None:
    async with AsyncSqliteSaver.from_conn_string(":memory:") as saver:
        sketch = StateGraph(MessagesState)
        sketch.add_node("wave", lambda _: {"messages": ["wave"]})
        sketch.set_entry_point("wave")
        bot = sketch.compile(checkpointer=saver)
        bot.invoke({"messages": ["hi"]}, session)


if __name__ == "__main__":
    asyncio.run(greet())
