"""The front end for Agno."""

from wflint.source.triage import Signs

_GATES = (
    rb"requires_(confirmation(_tools)?|user_input|output_review|iteration_review) ?= ?(?! ?False)",
    rb"[\"']requires_(confirmation|user_input|output_review|iteration_review)[\"'] ?:",
    rb"external_execution(_required_tools)? ?= ?(?! ?False)",
    rb"agno\.approval|User(ControlFlow|Feedback)Tools\(|@pause\b",
)
_BUILDS = r"\b(Workflow|Steps?|Loop|Condition|Router|Parallel)\("
# A function that could be an executor or a tool, which a test is not.
_RUNS_AGENT = (
    r"(?m)^([ \t]*)(?:async )?def (?!test_)(?:.*\n+\1[ \t)])*?.*\.a?(?:run|print_response)\("
)

_GATE = Signs(
    ("agno",),
    seed=(b"|".join(_GATES),),
    names="requires_confirmation requires_confirmation_tools requires_user_input"
    " requires_output_review requires_iteration_review external_execution"
    " external_execution_required_tools approval pause UserControlFlowTools UserFeedbackTools",
    own=f"{_RUNS_AGENT}|{_BUILDS}",
    near=_RUNS_AGENT,
    far=_BUILDS,
)
_OVERLAP = Signs(("agno",), seed=(rb"Parallel(\(| as )",), names="Parallel")

SIGNS = (_GATE, _OVERLAP)
