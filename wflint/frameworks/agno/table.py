"""All that is known of Agno, by qualified name."""

from wflint.frameworks.agno import agents, components, gates

TABLE = {**agents.TABLE, **components.TABLE, **gates.TABLE}

# Most tools have no gate. The code that makes one with a gate is known by the option.
_TOOLS = {"*", "Function", "Toolkit", "tool"}
ROOTS = frozenset(name.rpartition(".")[2] for name in TABLE) - _TOOLS
ROOT_KEYS = frozenset([*agents.TOOL_GATES, *agents.TOOLKIT_GATES])
