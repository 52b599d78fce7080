from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt


@tool
def consult(topic: str) -> str:
    "Put a topic to a person."
    return interrupt(topic)


def passthrough(call, proceed):
    return proceed(call)


def planner(state):
    return {
        "messages": [
            AIMessage("", tool_calls=[{"name": "consult", "args": {"topic": "budget"}, "id": "c1"}])
        ]
    }


b = StateGraph(MessagesState)
b.add_node("planner", planner)
b.add_node("tools", ToolNode([consult], wrap_tool_call=passthrough, handle_tool_errors=True))
b.add_edge(START, "planner")
b.add_edge("planner", "tools")
result = b.compile(checkpointer=InMemorySaver()).invoke(
    {"messages": ["go"]}, {"configurable": {"thread_id": "w"}}
)
print("paused:", "__interrupt__" in result, result["messages"][-1].content[:60])
