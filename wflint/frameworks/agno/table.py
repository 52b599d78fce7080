"""All that is known of Agno, by qualified name."""

from wflint.frameworks.agno import agents, components, gates

TABLE = {**agents.TABLE, **components.TABLE, **gates.TABLE}
