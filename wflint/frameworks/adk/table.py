"""All that is known of ADK, by qualified name."""

from wflint.frameworks.adk import agents, graphs, requests

TABLE = {**agents.TABLE, **graphs.TABLE, **requests.TABLE}
