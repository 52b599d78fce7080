"""All that is known of ADK, by qualified name."""

from wflint.frameworks.adk import agents, graphs, requests

TABLE = {**agents.TABLE, **graphs.TABLE, **requests.TABLE}

# Most tools have no gate. The code that makes one with a gate is known by the option.
_TOOLS = {"FunctionTool", "MCPToolset", "McpToolset"}
_MODELLED = frozenset(name.rpartition(".")[2] for name in TABLE if "*" not in name)
ROOTS = _MODELLED.union(requests.TOOLS_THAT_ASK) - _TOOLS
ROOT_KEYS = frozenset(["require_confirmation"])
