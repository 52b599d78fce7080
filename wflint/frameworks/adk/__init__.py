"""The front end for Google's Agent Development Kit."""

from wflint.source.triage import Signs

_PAUSES = (
    rb"require_confirmation ?=|request_confirmation\(|RequestInput\(|LongRunningFunctionTool\(",
    rb"import[^\n]*\b(get_user_choice|request_input)",
)
_COMBINES = r"(AgentTool|(Sequential|Loop|Parallel)Agent|run_node)[()]"

_PAUSE = Signs(
    ("google",),
    seed=(b"|".join(_PAUSES),),
    names="require_confirmation request_confirmation RequestInput LongRunningFunctionTool"
    " get_user_choice get_user_choice_tool request_input",
    own=r"edges ?=",
    near=r"edges ?=",
    far=_COMBINES,
)
_OVERLAP = Signs(
    ("google",),
    seed=(rb"ParallelAgent([()]| as )|parallel_worker ?=|JoinNode\(",),
    names="ParallelAgent parallel_worker JoinNode",
    near=r"edges ?=",
    far=_COMBINES,
)
_KEY = Signs(("google",), seed=(rb"output_key", rb"edges ?=|run_node\("), names="edges run_node")

SIGNS = (_PAUSE, _OVERLAP, _KEY)
