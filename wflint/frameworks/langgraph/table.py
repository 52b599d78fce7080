"""All that is known of LangGraph, by qualified name."""

from wflint.frameworks.langgraph import graphs, retries, runs, tools

TABLE = {**graphs.TABLE, **retries.TABLE, **runs.TABLE, **tools.TABLE}
