from operator import add
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph


class Log(TypedDict):
    lines: Annotated[list[str], add]


def leaf(_: Log):
    return {"lines": ["leaf"]}


bottom = StateGraph(Log).add_node("leaf", leaf).add_edge(START, "leaf").compile()
middle = StateGraph(Log).add_node("bottom", bottom).add_edge(START, "bottom").compile()
top = StateGraph(Log).add_node("middle", middle).add_edge(START, "middle").compile()

for update in top.stream({"lines": ["seed"]}, stream_mode="updates"):
    print(update)
