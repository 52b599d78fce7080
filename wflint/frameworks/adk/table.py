"""All that is known of ADK, by qualified name."""

from wflint.frameworks.adk import agents, graphs, requests

TABLE = {**agents.TABLE, **graphs.TABLE, **requests.TABLE}
ROOTS = frozenset(
    [
        "Agent",
        "AgentTool",
        "FunctionNode",
        "JoinNode",
        "LlmAgent",
        "LoopAgent",
        "ParallelAgent",
        "RequestInput",
        "SequentialAgent",
        "Workflow",
        "node",
    ]
)
ROOT_KEYS = frozenset[str]([])
