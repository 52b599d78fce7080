"""The front end for Google's Agent Development Kit."""

from wflint.source.triage import Signs

_SEEDS = (
    rb"require_confirmation ?=|request_confirmation\(|RequestInput\(|LongRunningFunctionTool\(",
    rb"import[^\n]*\b(get_user_choice|request_input)",
    rb"ParallelAgent([()]| as )|parallel_worker ?=|JoinNode\(",
    rb"\A(?=(?s:.*)output_key)(?s:.*)(edges ?=|run_node\()",
)

SIGNS = Signs(
    packages=("google",),
    seed=b"|".join(_SEEDS),
    near=rb"edges ?=",
    far=rb"(AgentTool|SequentialAgent|LoopAgent)([()]| as )|run_node\(",
)
