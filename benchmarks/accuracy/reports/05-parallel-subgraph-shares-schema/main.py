from typing import TypedDict

from langgraph.graph import END, START, StateGraph


class State(TypedDict):
    hi: int
    lo: str
    x1: int
    x2: int


def nodehi(state: State):
    return {"hi": 9}


def inner1(state: State):
    return {"x1": 1}


def inner2(state: State):
    return {"x2": 2}


def nodelo(state: State):
    return {"lo": "low"}


def inner():
    builder = StateGraph(State)
    builder.add_node("inner1", inner1)
    builder.add_node("inner2", inner2)
    builder.add_edge(START, "inner1")
    builder.add_edge("inner1", "inner2")
    return builder.compile()


def outer():
    builder = StateGraph(State)
    builder.add_node("nodehi", nodehi)
    builder.add_node("inner", inner())
    builder.add_node("nodelo", nodelo)
    builder.add_edge(START, "nodehi")
    builder.add_edge(START, "inner")
    builder.add_edge(["nodehi", "inner"], "nodelo")
    builder.add_edge("nodelo", END)
    return builder.compile()


print(outer().invoke({"hi": 0, "lo": "", "x1": 0, "x2": 0}))
