from fake import once
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, MessagesState, StateGraph
from langgraph.types import interrupt


@tool
def check_with_user(question: str) -> str:
    """Ask the user."""
    return interrupt(question)


tools = [check_with_user]


class Assistant:
    def __init__(self):
        self.llm = once(("check_with_user", {"question": "Which day?"})).bind_tools(tools)
        self.by_name = {t.name: t for t in tools}
        self._graph = None

    async def _talk(self, state):
        return {"messages": [await self.llm.ainvoke(state["messages"])]}

    async def _use_tool(self, state):
        call = state["messages"][-1].tool_calls[0]
        return {
            "messages": [
                ToolMessage(
                    await self.by_name[call["name"]].ainvoke(call["args"]), tool_call_id=call["id"]
                )
            ]
        }

    async def build(self):
        b = StateGraph(MessagesState)
        b.add_node("talk", self._talk)
        b.add_node("use_tool", self._use_tool)
        b.add_conditional_edges(
            "talk", lambda s: "use_tool" if s["messages"][-1].tool_calls else END
        )
        b.add_edge("use_tool", "talk")
        b.set_entry_point("talk")
        return b.compile(checkpointer=InMemorySaver())

    async def answer(self, text, session_id):
        if self._graph is None:
            self._graph = await self.build()
        response = await self._graph.ainvoke(
            {"messages": [text]}, {"configurable": {"thread_id": session_id}}
        )
        return self.__visible(response["messages"])

    def __visible(self, messages):
        return [m.content for m in messages if m.type in ("human", "ai") and m.content]
