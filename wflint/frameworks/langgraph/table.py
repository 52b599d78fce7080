"""All that is known of LangGraph, by qualified name."""

from wflint.evaluate.native import Table
from wflint.frameworks import retries
from wflint.frameworks.langgraph import (
    agents,
    checkpoints,
    commands,
    configs,
    conversations,
    expectations,
    functional,
    graphs,
    middleware,
    remote,
    runs,
    savers,
    teams,
    threads,
    tools,
)
from wflint.frameworks.langgraph.aliases import aliases_in

_PARTS = (
    agents,
    checkpoints,
    commands,
    configs,
    conversations,
    expectations,
    functional,
    graphs,
    middleware,
    retries,
    remote,  # It sees a `stream` first, and leaves it to `runs`.
    runs,
    savers,
    tools,
    teams,
    threads,
)

TABLE = Table.of(part.TABLE for part in _PARTS)
TABLE |= dict(aliases_in(TABLE))
TABLE |= dict.fromkeys(
    ("langchain.ToolRuntime[]", "langgraph.Runtime[]", "langgraph.ToolRuntime[]"), "context"
)
PARTS = frozenset(
    {"InMemorySaver", "MemorySaver"}
    | {f"{kind}{name}Saver" for kind in ("", "Async") for name in ("Postgres", "Redis", "Sqlite")}
)
AGENTS = frozenset({"create_agent", "create_deep_agent", "create_react_agent"})
AGENT_OPTIONS = frozenset(
    {"HumanInTheLoopMiddleware", "checkpointer", "permissions", "subagents"}
    | {"interrupt_after", "interrupt_before", "interrupt_on"}
)
ROOTS = frozenset(
    {"Graph", "MessageGraph", "StateGraph", "entrypoint"}
    | PARTS
    | AGENTS
    | {"create_supervisor", "create_swarm", "RemoteGraph", "RunnableWithMessageHistory"}
    | {"NodeInterrupt", "get_client", "get_sync_client", "interrupt"}
)
ROOT_KEYS = frozenset({"resume"})
RUN_KEYS = frozenset({"configurable"})
SETTABLE = frozenset({"checkpointer"})
RUN_METHODS = runs.RUN_METHODS | {"aget_tuple", "get_tuple"}
OTHER_METHODS = frozenset(
    {"add_conditional_edges", "add_edge", "add_node", "add_sequence", "as_tool", "compile"}
    | {"runs", "set_conditional_entry_point", "set_entry_point", "set_finish_point"}
)
