"""What happened in an evaluation."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.sources import Use
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.conversations import KeyGiven
from wflint.frameworks import agents
from wflint.frameworks.actions import replayed_in
from wflint.frameworks.sessions import turns
from wflint.frameworks.strands.table import CONTEXT, FRAMEWORK, Identified
from wflint.frameworks.swallowing import catches

# Strands refuses an id that is not its own `os.path.basename`. This does so on every system.
_SEPARATOR = "/"
_PASS_IT_ON = "give the outer agent `agent.as_tool()`, or look at the result's `stop_reason`"
_MOVE_IT = "move it after the call of `interrupt`"


def facts(vm: Interpreter) -> Iterator[Fact]:
    yield from agents.inner_runs(vm, FRAMEWORK, _shows_pause, _PASS_IT_ON)
    yield from catches(vm, FRAMEWORK)
    yield from turns(vm, FRAMEWORK)
    for place, option, value, reserved in vm.noted(Identified):
        if vm.is_own(place):
            yield KeyGiven(where(vm, place), value, option, _SEPARATOR, reserved)
    for _, trial in agents.own_trials(vm, FRAMEWORK):
        for asking in replayed_in(vm, FRAMEWORK, trial, _MOVE_IT):
            # The agent's state may hold a record of what was done.
            before = (x for x in asking.before if all(y.kind != CONTEXT for y in x.conditions))
            yield asking._replace(before=tuple(before))


def _shows_pause(use: Use) -> bool:
    shows = use.steps in (("interrupts",), ("stop_reason",), ("to_dict",))
    return shows or agents.is_handed_on(use, ())
