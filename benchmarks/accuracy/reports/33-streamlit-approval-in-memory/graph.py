from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import START, MessagesState, StateGraph

builder = StateGraph(MessagesState)
builder.add_node("clerk", lambda s: {"messages": [("ai", "I will order that.")]})
builder.add_node("place_order", lambda s: {"messages": [("ai", "Ordered.")]})
builder.add_edge(START, "clerk")
builder.add_edge("clerk", "place_order")
memory = MemorySaver()
graph = builder.compile(checkpointer=memory, interrupt_before=["place_order"])
