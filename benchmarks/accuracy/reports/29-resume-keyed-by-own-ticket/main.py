import uuid
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class T(TypedDict, total=False):
    verdict: str


def check(state):
    return {"verdict": f"said {interrupt('ok?')!r}"}


g = StateGraph(T)
g.add_node("check", check)
g.add_edge(START, "check")
app = g.compile(checkpointer=InMemorySaver())
cfg = {"configurable": {"thread_id": "k"}}
app.invoke({}, cfg)

case_no = uuid.uuid4().hex
print(app.invoke(Command(resume={case_no: "yes"}), cfg))
