from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import MessagesState, StateGraph

# memory = MemorySaver()
memory = SqliteSaver.from_conn_string(":memory:")

graph_builder = StateGraph(MessagesState)
graph_builder.add_node(
    "parrot", lambda state: {"messages": [("ai", state["messages"][-1].content)]}
)
graph_builder.set_entry_point("parrot")
graph = graph_builder.compile(checkpointer=memory)

for event in graph.stream({"messages": [("user", "hi")]}, {"configurable": {"thread_id": "1"}}):
    print(event)
