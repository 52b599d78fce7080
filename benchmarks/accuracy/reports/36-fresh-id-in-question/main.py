import uuid
from typing import Literal, TypedDict

from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class SearchState(TypedDict):
    exchangeInfo: dict


def ask_node(state: SearchState) -> Command[Literal["search_node"]]:
    wanted = state["exchangeInfo"]["agentAsks"]
    tagged = {"id": str(uuid.uuid4()), "text": wanted}
    said = interrupt(tagged)
    return Command(
        goto="search_node", update={"exchangeInfo": {"askId": tagged["id"], "userSays": said}}
    )


def search_node(state: SearchState):
    print("answer filed under", state["exchangeInfo"]["askId"])


builder = StateGraph(SearchState)
builder.add_node("ask_node", ask_node)
builder.add_node("search_node", search_node)
builder.add_edge(START, "ask_node")
graph = builder.compile(checkpointer=MemorySaver())
config = {"configurable": {"thread_id": "s"}}
print(
    "shown",
    graph.invoke({"exchangeInfo": {"agentAsks": "Which table?"}}, config)["__interrupt__"][0].value[
        "id"
    ],
)
graph.invoke(Command(resume="orders"), config)
