import operator
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt


class T(TypedDict):
    out: Annotated[list[str], operator.add]


def form(state):
    who = interrupt("who")
    when = interrupt("when")
    return {"out": [f"{who!r} at {when!r}"]}


g = StateGraph(T)
g.add_node("form", form)
g.add_edge(START, "form")
g.add_edge("form", END)
app = g.compile(checkpointer=InMemorySaver())
cfg = {"configurable": {"thread_id": "f"}}
app.invoke({"out": []}, cfg)
app.invoke(Command(resume="Ann"), cfg)
print(app.invoke(None, cfg))
