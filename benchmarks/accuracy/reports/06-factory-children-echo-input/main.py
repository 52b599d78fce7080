import operator
from functools import partial
from typing import Annotated

from langgraph.graph.state import END, START, StateGraph
from typing_extensions import TypedDict


class ShopState(TypedDict):
    item: str
    offers: Annotated[list[str], operator.add]


class MarketState(TypedDict):
    item: str
    offers: Annotated[list[str], operator.add]


def quote(state: dict, price_txt: str) -> dict:
    offers = [price_txt]
    return {"offers": offers}


def make_shop(price_txt: str, schema_cls) -> StateGraph:
    shop = StateGraph(schema_cls)
    shop.add_node("quote", partial(quote, price_txt=price_txt))
    shop.add_edge(START, "quote")
    shop.add_edge("quote", END)
    return shop


market = StateGraph(MarketState)
market.add_node("sink", lambda state: {"offers": ["done"]})
for label in ("east", "west"):
    market.add_node(label, make_shop(f"{label}: 4", ShopState).compile())
    market.add_edge(START, label)
    market.add_edge(label, "sink")
print(market.compile().invoke({"item": "rope"}))
