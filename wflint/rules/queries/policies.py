"""The tools that a step or a task has under its policy of approval."""

from wfengine.shape import quoted
from wflint.facts.tasks import Policy
from wflint.findings import Related


def first_marked(policy: Policy) -> str:
    name = policy.marked[0].name
    return f"the tool {quoted(name)}" if name else "a tool"


def marks(policy: Policy) -> tuple[Related, ...]:
    return tuple(Related(each.marked_at, "requires approval") for each in policy.marked)
