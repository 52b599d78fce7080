"""The front end for Google's Agent Development Kit."""

from wflint.source.triage import Signs

SIGNS = Signs(
    packages=("google",),
    seed=rb"require_confirmation|request_confirmation|RequestInput|ParallelAgent\(|run_node\(",
    near=rb"run_node\(",
    far=rb"AgentTool\(|ParallelAgent\(|SequentialAgent\(",
)
