"""What happened in an evaluation."""

from collections.abc import Iterator

from wflint.evaluate.functions import parameters_left
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Use
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.pauses import MayBeHeld, NoPlaceForPause
from wflint.frameworks import agents
from wflint.frameworks.actions import replayed_in
from wflint.frameworks.calls import actions
from wflint.frameworks.describing import Record
from wflint.frameworks.pausing import try_function
from wflint.frameworks.pydantic_ai.table import FRAMEWORK, Agent, Started
from wflint.frameworks.sessions import turns
from wflint.frameworks.swallowing import catches

_OF_A_PAUSE = ("approvals", "build_results", "calls")
_PASS_IT_ON = "test `.output` for DeferredToolRequests, and decide them or raise ApprovalRequired"
_LACK = "this agent has no `DeferredToolRequests` in its `output_type`, so the run fails"
_ADD_IT = "add DeferredToolRequests to `output_type`"
_MOVE_IT = "do it only if `ctx.tool_call_approved`, or only if not"


def facts(vm: Interpreter) -> Iterator[Fact]:
    yield from agents.inner_runs(vm, FRAMEWORK, _shows_pause, _PASS_IT_ON)
    yield from _unheld(vm)
    yield from catches(vm, FRAMEWORK)
    yield from _askings(vm)
    yield from turns(vm, FRAMEWORK)


def _shows_pause(use: Use) -> bool:
    is_read = use.kind in ("read", "sought") and (use.steps or ("",))[-1] in _OF_A_PAUSE
    is_compared = use.kind == "compared" and use.steps is None  # Its type, most likely.
    return is_read or is_compared or agents.is_handed_on(use, (), ("output",))


def _unheld(vm: Interpreter) -> Iterator[Fact]:
    for place, agent, added in vm.noted(Started):
        if added is None:
            yield MayBeHeld(where(vm, agent.place))
        elif vm.is_own(place):
            yield from _lack(vm, agent, [agent, *added], place)
    made = (each.tool for each in vm.noted(agents.Made))
    for agent in (each for each in made if isinstance(each, Agent)):
        if any(vm.is_own(each.place) for each in agent.with_members()):
            yield from _lack(vm, agent, [agent], None)


def _lack(
    vm: Interpreter, agent: Agent, tools: list[agents.Tool], run: Place | None
) -> Iterator[NoPlaceForPause]:
    if not agent.fails_on_a_pause:
        return
    pauses = (pause for tool in tools for _, pause in agents.pauses_of(vm, tool))
    if pause := next(pauses, None):
        run_at = run.at.location() if run else None
        yield NoPlaceForPause(where(vm, agent.place), pause.as_witness(), _LACK, _ADD_IT, run_at)


def _askings(vm: Interpreter) -> Iterator[Fact]:
    """An approved call is made again, but may then take another way."""
    for tool, trial in agents.own_trials(vm, FRAMEWORK):
        for asking in replayed_in(vm, FRAMEWORK, trial, _MOVE_IT):
            first = (parameters_left(tool.function) or ())[:1] if asking.before else ()
            for parameter in first:
                context = Record("RunContext", tool.place.at, {"tool_call_approved": True})
                again = try_function(vm, tool.function, tool.place.at, **{parameter.name: context})
                repeated = {each.where for each in actions(vm, again.history)}
                yield asking._replace(before=tuple(x for x in asking.before if x.where in repeated))
