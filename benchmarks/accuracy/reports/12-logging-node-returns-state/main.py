import asyncio
from typing import Annotated, TypedDict

from langgraph.graph import END, StateGraph


class Board(TypedDict):
    moves: Annotated[list, lambda old, new: [*old, *new]]


async def main():
    workflow = StateGraph(Board)

    async def firstStep(state):
        return {"moves": [{"to": "e4"}]}

    async def secondStep(state):
        print("[secondStep]", state)
        return state

    workflow.add_node("first", firstStep)
    workflow.add_node("second", secondStep)
    workflow.set_entry_point("first")
    workflow.add_edge("first", "second")
    workflow.add_edge("second", END)
    print(await workflow.compile().ainvoke({"moves": []}))


asyncio.run(main())
