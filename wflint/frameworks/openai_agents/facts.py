"""What happened in an evaluation."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.sources import Use
from wflint.facts import Fact
from wflint.frameworks import agents
from wflint.frameworks.openai_agents.table import FRAMEWORK
from wflint.frameworks.sessions import turns

_PASS_IT_ON = "give the outer agent `agent.as_tool(...)`, or decide the result's `interruptions`"


def facts(vm: Interpreter) -> Iterator[Fact]:
    yield from agents.inner_runs(vm, FRAMEWORK, _shows_pause, _PASS_IT_ON)
    yield from turns(vm, FRAMEWORK)


def _shows_pause(use: Use) -> bool:
    return use.steps in (("interruptions",), ("to_state",)) or agents.is_handed_on(use, ())
