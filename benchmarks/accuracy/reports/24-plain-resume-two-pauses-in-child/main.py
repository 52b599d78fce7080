import operator
from typing import Annotated

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from typing_extensions import TypedDict


class Order(TypedDict):
    picks: Annotated[list[str], operator.add]


def ask_size(state: Order) -> Order:
    return {"picks": [f"size={interrupt('size')}"]}


def ask_colour(state: Order) -> Order:
    return {"picks": [f"colour={interrupt('colour')}"]}


form = (
    StateGraph(Order)
    .add_node(ask_size)
    .add_node(ask_colour)
    .add_edge(START, "ask_size")
    .add_edge(START, "ask_colour")
    .compile()
)
shop = (
    StateGraph(Order)
    .add_node("form", form)
    .add_edge(START, "form")
    .compile(checkpointer=InMemorySaver())
)

config = {"configurable": {"thread_id": "o"}}
print(len(shop.invoke({"picks": []}, config)["__interrupt__"]), "pending")
print(shop.invoke(Command(resume="blue"), config))
