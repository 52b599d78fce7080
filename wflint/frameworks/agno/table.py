"""All that is known of Agno, by qualified name."""

from wflint.frameworks.agno import agents, components, gates

TABLE = {**agents.TABLE, **components.TABLE, **gates.TABLE}
ROOTS = frozenset(
    ["Agent", "Condition", "Loop", "Parallel", "Router", "Step", "Steps", "Team", "Workflow"]
)
ROOT_KEYS = frozenset[str]([])
