import asyncio

from fake import once
from langchain.agents import create_agent
from langgraph.store.sqlite.aio import AsyncSqliteStore

DB = ":memory:"


async def ask(query):
    async with (
        AsyncSqliteStore.from_conn_string(DB) as store,
        AsyncSqliteStore.from_conn_string(DB) as checkpointer,
    ):
        await checkpointer.setup()
        await store.setup()
        lead = create_agent(model=once(), tools=[], store=store, checkpointer=checkpointer)
        async for step in lead.astream(
            input={"messages": [query]}, config={"configurable": {"thread_id": "q"}}
        ):
            print(step)


asyncio.run(ask("hello"))
