import operator
from typing import Annotated

from langgraph.graph import END, START, StateGraph
from typing_extensions import TypedDict


class Whole(TypedDict):
    stops: Annotated[list[str], operator.add]


def stop_1(state: Whole) -> Whole:
    out = {"stops": ["stop_1"]}
    return out


def side_stop(state: Whole) -> Whole:
    out = {"stops": ["side_stop"]}
    return out


side_builder = StateGraph(Whole)
side_builder.add_node(side_stop)
side_builder.add_edge(START, "side_stop")
side = side_builder.compile()

builder = StateGraph(Whole)
builder.add_node(stop_1)
builder.add_node("side", side)
builder.add_edge(START, "stop_1")
builder.add_edge("stop_1", "side")
builder.add_edge("side", END)
print(builder.compile().invoke({"stops": []}))
