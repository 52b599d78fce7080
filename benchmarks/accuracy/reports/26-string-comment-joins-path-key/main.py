from fake import once
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def lookup(term: str) -> str:
    """Find a term."""
    return term


class Librarian:
    def __init__(self):
        self._llm = once(("lookup", {"term": "tide"})).bind_tools([lookup])

    def Think(self, state):
        return {"messages": [self._llm.invoke(state["messages"])]}

    def CreateGraph(self):
        builder = StateGraph(MessagesState)
        builder.add_node("Think", self.Think)
        builder.add_node("Fetch", ToolNode([lookup]))
        builder.add_edge(START, "Think")
        builder.add_conditional_edges(
            "Think",
            tools_condition,
            {
                """
                Map what the condition says onto our own node names.
                """
                "tools": "Fetch",
                END: END,
            },
        )
        self._graph = builder.compile()
        return self._graph


Librarian().CreateGraph().invoke({"messages": ["tide?"]})
