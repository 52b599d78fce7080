"""What happened in an evaluation."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.sources import Use
from wflint.facts import Fact
from wflint.frameworks.agent_facts import Results, facts_of_agents, verdict
from wflint.frameworks.openai_agents.table import FRAMEWORK, SessionGiven


def _shows_pause(use: Use) -> bool:
    """A call that waits is also among the items of a run."""
    is_an_item = str(use.detail).endswith(".ToolApprovalItem") or use.detail == (
        "tool_approval_item",
    )
    return is_an_item or use.steps in (("interruptions",), ("to_state",))


_RESULTS = Results(
    FRAMEWORK,
    _shows_pause,
    holds_pause=lambda steps: not steps,
    how_to_look="test the result's `interruptions`, show them, and keep its `to_state()`",
    how_to_pass_on="give the outer agent `agent.as_tool(...)`, or decide the result's "
    "`interruptions`",
    resumed_from=("to_state",),
)


def facts(vm: Interpreter) -> Iterator[Fact]:
    yield from facts_of_agents(vm, _RESULTS)
    for place, lost in vm.noted(SessionGiven):
        if vm.is_own(place):
            yield verdict(place.at, "the session", lost)
