import asyncio

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from pydantic import BaseModel
from wrapper import register


class Turn(BaseModel):
    messages: list[str]


def build():
    g = (
        StateGraph(MessagesState)
        .add_node("talk", lambda s: {"messages": ["ok"]})
        .set_entry_point("talk")
    )
    return g.compile(checkpointer=InMemorySaver())


async def main():
    async with register(build) as fn:
        print(await fn._call(Turn(messages=["hi"])))


asyncio.run(main())
