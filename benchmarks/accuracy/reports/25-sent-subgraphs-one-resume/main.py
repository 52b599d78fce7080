import operator
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt


class ItemState(TypedDict):
    label: str
    replies: Annotated[list[str], operator.add]


class ItemOut(TypedDict):
    replies: Annotated[list[str], operator.add]


class BatchState(TypedDict):
    labels: list[str]
    replies: Annotated[list[str], operator.add]


def collect(state: ItemState):
    reply = interrupt(state["label"])
    return {"replies": [reply]}


item_builder = StateGraph(ItemState, output_schema=ItemOut)
item_builder.add_node("collect", collect)
item_builder.add_edge(START, "collect")
item_graph = item_builder.compile()


def spread(state: BatchState):
    return [Send("item_graph", {"label": label}) for label in state["labels"]]


batch = StateGraph(BatchState)
batch.add_node("item_graph", item_graph)
batch.add_node("tidy", lambda state: None)
batch.add_conditional_edges(START, spread, ["item_graph"])
batch.add_edge("item_graph", "tidy")
batch.add_edge("tidy", END)
batch_graph = batch.compile(checkpointer=MemorySaver())

thread = {"configurable": {"thread_id": "b"}}
for event in batch_graph.stream({"labels": ["x", "y"]}, thread):
    print(event)
for event in batch_graph.stream(Command(resume="fine"), thread):
    print(event)
