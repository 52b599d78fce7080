from fake import once
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command


@tool
def list_pages() -> str:
    """List pages."""
    return "home"


@tool
def archive_page(name: str) -> str:
    """Archive a page."""
    return "archived"


SETTINGS = {"list_pages": "always_allow", "archive_page": "needs_approval"}
agent = create_agent(
    once(("list_pages", {}), ("archive_page", {"name": "home"})),
    [list_pages, archive_page],
    middleware=[
        HumanInTheLoopMiddleware(
            interrupt_on={n: True for n, s in SETTINGS.items() if s == "needs_approval"}
        )
    ],
    checkpointer=InMemorySaver(),
)


def waiting_calls(messages):
    answered = {m.tool_call_id for m in messages if m.type == "tool"}
    return [c for m in messages if m.type == "ai" for c in m.tool_calls if c["id"] not in answered]


config = {"configurable": {"thread_id": "p"}}
result = agent.invoke({"messages": ["tidy up"]}, config)
if "__interrupt__" in result:
    ordered = [{"type": "approve"} for _ in waiting_calls(result["messages"])]
    agent.invoke(Command(resume={"decisions": ordered}), config)
