"""The front end for LangGraph, and for LangChain's agents, which are graphs."""

from wflint.source.triage import Signs

_SEEDS = (
    rb"import[^\n]*\binterrupt\b|\n +interrupt(,| as )|types\.interrupt\(",
    rb"langgraph[.\w]* import \*",
    rb"interrupt_on ?=|HumanInTheLoopMiddleware\(|[(,\s]resume ?=",
    rb"checkpointer ?= ?True|[\"']checkpoint_ns[\"'] ?:|GraphBubbleUp|GraphInterrupt",
    rb"\A(?=(?s:.*)thread_id)(?s:.*)(gather\(|TaskGroup|create_task\(|Executor\(|\.a?batch\()",
)

SIGNS = Signs(
    packages=("deepagents", "langchain", "langchain_core", "langgraph"),
    seed=b"|".join(_SEEDS),
    near=rb"\bexcept\b|finally:|suppress\(|retry|backoff|gather\(|TaskGroup"
    rb"|\bfor \w+ in|\.a?(invoke|batch)\(",
    far=rb"add_node\(|ToolNode\(",
)
