"""The front end for Agno."""

from wflint.source.triage import Signs

SIGNS = Signs(
    packages=("agno",),
    seed=rb"requires_confirmation|requires_user_input|human_review|@pause|Parallel\(",
    near=rb"\.a?run\(",
    far=rb"Workflow\(|Step\(",
)
