from langgraph.graph import MessagesState, StateGraph
from langgraph.types import interrupt


def confirm(state):
    return {"messages": [("human", interrupt("Sure?"))]}


graph = StateGraph(MessagesState).add_node(confirm).add_edge("__start__", "confirm").compile()
