"""All that is known of ADK, by qualified name."""

from wflint.evaluate.native import Table
from wflint.frameworks.adk import agents, delegation, graphs, requests, runners, sessions, tools

_PARTS = (agents, delegation, graphs, requests, runners, sessions, tools)

TABLE = Table.of(part.TABLE for part in _PARTS) | runners.REPLIES

# The rest matters only where one of these gets it. A tool with a gate is known by the option.
_BUILDERS = {name.rpartition(".")[2] for name in (*agents.TABLE, *graphs.TABLE)} - {"BaseAgent"}
ROOTS = frozenset(
    {*_BUILDERS, *requests.TOOLS_THAT_ASK, "AgentTool", "LongRunningFunctionTool", "RequestInput"}
    | {"App", "InMemoryRunner", "Runner", "get_fast_api_app", sessions.VERTEX}
)
ROOT_KEYS = frozenset(["require_confirmation"])
