"""All that is known of LangGraph, by qualified name."""

from wflint.frameworks.langgraph import agents, functional, graphs, retries, runs, tools

TABLE = {
    name: value
    for module in (agents, functional, graphs, retries, runs, tools)
    for name, value in module.TABLE.items()
}
ROOTS = frozenset(
    [
        "Command",
        "HumanInTheLoopMiddleware",
        "StateGraph",
        "create_agent",
        "create_deep_agent",
        "create_react_agent",
        "entrypoint",
        "interrupt",
    ]
)
ROOT_KEYS = frozenset[str](["configurable"])
