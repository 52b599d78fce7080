import sqlite3
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

db = sqlite3.connect(":memory:", check_same_thread=False)
db.execute("CREATE TABLE rounds (draft TEXT)")


class Review(TypedDict):
    draft: str


def note_round(draft):
    db.execute("INSERT INTO rounds VALUES (?)", (draft,))
    db.commit()


def gate(state):
    while True:
        note_round(state["draft"])
        verdict = interrupt({"draft": state["draft"]})
        if verdict["approved"]:
            break
        state = {**state, "draft": state["draft"] + " " + verdict["comment"]}
    return state


builder = StateGraph(Review)
builder.add_node("gate", gate)
builder.add_edge(START, "gate")
graph = builder.compile(checkpointer=InMemorySaver())
config = {"configurable": {"thread_id": "r"}}
graph.invoke({"draft": "v1"}, config)
graph.invoke(Command(resume={"approved": False, "comment": "shorter"}), config)
graph.invoke(Command(resume={"approved": True}), config)
print("two rounds, rows:", db.execute("SELECT * FROM rounds").fetchall())
