import sqlite3

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

conn = sqlite3.connect(":memory:", check_same_thread=False)
memory = SqliteSaver(conn)
chat_state = StateGraph(MessagesState)
chat_state.add_node("reply", lambda s: {"messages": [("ai", "hello")]})
chat_state.add_edge(START, "reply")
graph = chat_state.compile(checkpointer=memory)
