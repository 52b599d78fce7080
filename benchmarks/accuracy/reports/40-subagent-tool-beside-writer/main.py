import tempfile
from pathlib import Path

from fake import once
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

scratch = tempfile.TemporaryDirectory()
JOURNAL = Path(scratch.name) / "journal.txt"


@tool
def add_entry(text: str) -> str:
    """Append to the journal."""
    with open(JOURNAL, "a") as f:
        f.write(text + "\n")
    return "added"


@tool
def restart(unit: str) -> str:
    """Restart a unit."""
    return "restarted"


def make_delegate():
    helper = create_agent(
        once(("restart", {"unit": "web"})),
        [restart],
        middleware=[HumanInTheLoopMiddleware({"restart": True})],
    )

    @tool
    def delegate(brief: str) -> str:
        """Hand work to a helper."""
        return helper.invoke({"messages": [brief]})["messages"][-1].content

    return delegate


tools = [add_entry, make_delegate()]
llm = once(("add_entry", {"text": "began"}), ("delegate", {"brief": "restart web"})).bind_tools(
    tools
)
b = StateGraph(MessagesState)
b.add_node("lead", lambda s: {"messages": [llm.invoke(s["messages"])]})
b.add_node("tools", ToolNode(tools))
b.add_edge(START, "lead")
b.add_conditional_edges("lead", tools_condition)
b.add_edge("tools", "lead")
graph = b.compile(checkpointer=InMemorySaver())
config = {"configurable": {"thread_id": "d"}}
graph.invoke({"messages": ["go"]}, config)
graph.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)
print(JOURNAL.read_text().split())
