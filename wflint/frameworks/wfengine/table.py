"""All that is known of wfengine, by qualified name."""

from wflint.frameworks.wfengine import answers, approvals, builder, steps, tasks

TABLE = {**answers.TABLE, **approvals.TABLE, **builder.TABLE, **steps.TABLE, **tasks.TABLE}
ROOTS = frozenset(
    [
        "AgentStep",
        "Questionnaire",
        "Step",
        "Task",
        "Workflow",
        "cascade",
        "step",
        "teacher",
        "team",
        "verify",
    ]
)
INTERNALS = frozenset({"shape"})
ROOT_KEYS = frozenset[str]([])
