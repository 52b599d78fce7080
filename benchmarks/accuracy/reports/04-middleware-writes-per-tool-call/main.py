from typing import NotRequired, TypedDict

from fake import once
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import tool
from langgraph.types import Command


class Scratch(TypedDict):
    scratch_id: NotRequired[str | None]


class DeskState(AgentState):
    scratch: NotRequired[Scratch | None]


class ScratchMiddleware(AgentMiddleware[DeskState]):
    state_schema = DeskState

    @staticmethod
    def _with_scratch(result, scratch_id):
        change = {"scratch": {"scratch_id": scratch_id}}
        return Command(update={**change, "messages": [result]})

    def wrap_tool_call(self, request, handler):
        had = request.state.get("scratch")
        result = handler(request)
        if had is not None:
            return result
        return self._with_scratch(result, "local")


@tool
def peek(path: str) -> str:
    """Show a file."""
    return path


agent = create_agent(
    once(("peek", {"path": "a"}), ("peek", {"path": "b"})),
    [peek],
    middleware=[ScratchMiddleware()],
    state_schema=DeskState,
)
agent.invoke({"messages": ["read both"]})
