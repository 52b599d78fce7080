"""The front end for Agno."""

from wflint.source.triage import Signs

_SEEDS = (
    rb"requires_(confirmation(_tools)?|user_input|output_review|iteration_review) ?= ?(?! ?False)",
    rb"[\"']requires_(confirmation|user_input|output_review|iteration_review)[\"'] ?:",
    rb"external_execution(_required_tools)? ?= ?(?! ?False)",
    rb"agno\.approval|User(ControlFlow|Feedback)Tools\(|Parallel\(|Parallel as ",
)

SIGNS = Signs(
    packages=("agno",),
    seed=b"|".join(_SEEDS),
    near=rb"\n[ \t]+[^\n]*\.a?(run|print_response)\(",
    far=rb"\b(Workflow|Steps?|Loop|Condition|Router|Parallel)\(",
)
