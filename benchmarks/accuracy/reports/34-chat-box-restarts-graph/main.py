from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt


def outline(state):
    print("outlining")
    return {"messages": [("ai", "Here is an outline.")]}


def get_comments(state):
    return {"messages": [("human", interrupt("Any comments?"))]}


graph = (
    StateGraph(MessagesState)
    .add_sequence([outline, get_comments])
    .add_edge(START, "outline")
    .compile(MemorySaver())
)


class ChatPane:
    def __init__(self, thread_id):
        self.config = {"configurable": {"thread_id": thread_id}}
        self.question = None

    def submit(self, text):
        values = graph.invoke({"messages": [{"type": "human", "content": text}]}, self.config)
        pauses = values.get("__interrupt__")
        self.question = pauses[0].value if pauses else None
        return self.question or values["messages"][-1].content


pane = ChatPane("c")
print(pane.submit("Write about tides"))
if pane.question:
    print(pane.submit("Shorter, please"))
