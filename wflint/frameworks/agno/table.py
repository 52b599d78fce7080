"""All that is known of Agno, by qualified name."""

from wflint.evaluate.native import Table
from wflint.frameworks.agno import agents, answers, components, gates, runs, tools

_PARTS = (agents, answers, components, gates, runs, tools)

TABLE = Table.of(part.TABLE for part in _PARTS)

# The rest matters only where one of these gets it. A tool with a gate is known by the option.
_BUILDERS = {name.rpartition(".")[2] for name in (*agents.TABLE, *components.TABLE)}
ROOTS = frozenset({*_BUILDERS, "HumanReview", "approval", "pause"})
ROOT_KEYS = frozenset([*tools.TOOL_GATES, *tools.TOOLKIT_GATES])
