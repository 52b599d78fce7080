"""The front end for LangGraph, and for LangChain's agents, which are graphs."""

PACKAGES = (
    "deepagents",
    "langchain",
    "langchain_core",
    "langgraph",
    "langgraph_sdk",
    "langgraph_supervisor",
    "langgraph_swarm",
)
