"""What happened in an evaluation."""

from collections.abc import Iterator

from wflint.evaluate.functions import parameters_left
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Steps, Use
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.pauses import MayBeHeld, NoPlaceForPause
from wflint.frameworks import agents
from wflint.frameworks.actions import replayed_in
from wflint.frameworks.agent_facts import Results, facts_of_agents, in_memory
from wflint.frameworks.agent_tools import first_stop, own_trials
from wflint.frameworks.calls import actions
from wflint.frameworks.describing import Record
from wflint.frameworks.pausing import try_function
from wflint.frameworks.pydantic_ai.table import ERRORS, FRAMEWORK, Agent, AnsweredAfresh, Started
from wflint.frameworks.swallowing import catches

_OF_A_PAUSE = ("approvals", "build_results", "calls", "deferred_tool_requests")
_WITHOUT_THE_PAUSE = frozenset(
    {"all_messages", "all_messages_json", "new_messages", "new_messages_json"}
    | {"conversation_id", "run_id", "stream_text", "timestamp", "usage"}
)
_LACK = "this {} has no `DeferredToolRequests` in its `output_type`, so the run fails"
_ADD_IT = "add DeferredToolRequests to `output_type`"
_PASS_THEM = "keep the paused run's `all_messages()`, and give them as `message_history`"
_MOVE_IT = "do it only if `ctx.tool_call_approved`, or only if not"
_KEEP_IT = "work it out only if not `ctx.tool_call_approved`, and send it back with the approval"


def _shows_pause(use: Use) -> bool:
    is_read = use.kind in ("read", "sought") and (use.steps or ("",))[-1] in _OF_A_PAUSE
    is_compared = use.kind == "compared" and use.steps is None  # Its type, most likely.
    return is_read or is_compared or (use.kind == "matched" and _holds_pause(use.steps or ()))


def _holds_pause(steps: Steps) -> bool:
    """The result, an event of a stream or an output, and nothing inside an output."""
    return _WITHOUT_THE_PAUSE.isdisjoint(steps) and "output" not in steps[:-1]


_RESULTS = Results(
    FRAMEWORK,
    _shows_pause,
    _holds_pause,
    how_to_look="test `.output` for DeferredToolRequests, and show its `approvals`",
    how_to_pass_on="test `.output` for DeferredToolRequests, and decide them or raise "
    "ApprovalRequired",
    errors=ERRORS,
    resumed_from=("all_messages", "all_messages_json", "conversation"),
)


def facts(vm: Interpreter) -> Iterator[Fact]:
    yield from facts_of_agents(vm, _RESULTS)
    yield from _unheld(vm)
    for place, ran in vm.noted(AnsweredAfresh):
        if vm.is_own(place):
            yield from in_memory(vm, ran, place, "conversation", "new", _PASS_THEM)
    yield from catches(vm, FRAMEWORK)
    yield from _askings(vm)


def _unheld(vm: Interpreter) -> Iterator[Fact]:
    for place, agent, added, is_narrowed in vm.noted(Started):
        if added is None:
            yield MayBeHeld(where(vm, agent.place))
        elif is_narrowed and vm.is_own(place):
            yield from _lack(vm, place, "run", [agent, *added], place)
        elif agent.fails_on_a_pause and vm.is_own(place):
            yield from _lack(vm, agent.place, "agent", [agent, *added], place)
    made = (each.tool for each in vm.noted(agents.Made))
    for agent in (each for each in made if isinstance(each, Agent)):
        if agent.fails_on_a_pause and any(vm.is_own(each.place) for each in agent.with_members()):
            yield from _lack(vm, agent.place, "agent", [agent], None)


def _lack(
    vm: Interpreter, place: Place, noun: str, tools: list[agents.Tool], run: Place | None
) -> Iterator[NoPlaceForPause]:
    if (stop := first_stop(vm, *tools)) and stop.is_sure:
        run_at = run.at.location() if run else None
        pause = stop.pause.as_witness()
        yield NoPlaceForPause(where(vm, place), pause, _LACK.format(noun), _ADD_IT, run_at)


def _askings(vm: Interpreter) -> Iterator[Fact]:
    """An approved call is made again, but may then take another way."""
    for tool, trial in own_trials(vm, FRAMEWORK):
        for asking in replayed_in(vm, FRAMEWORK, trial, _MOVE_IT):
            repeated = set()
            for parameter in (parameters_left(tool.function) or ())[:1] if asking.before else ():
                context = Record("RunContext", tool.place.at, {"tool_call_approved": True})
                again = try_function(vm, tool.function, tool.place.at, **{parameter.name: context})
                repeated = {each.where for each in actions(vm, again.history)}
            before = tuple(each for each in asking.before if each.where in repeated)
            yield asking._replace(before=before, is_gate=True, how_to_keep=_KEEP_IT)
