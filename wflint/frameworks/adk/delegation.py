"""Custom agents and tools that run an agent themselves."""

from collections.abc import Iterator

from wflint.evaluate.arguments import Call
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.library import LIBRARY
from wflint.evaluate.native import Table
from wflint.evaluate.reachable import influences_on, reached_from
from wflint.evaluate.sources import ANY_ITEM, Source
from wflint.evaluate.values import Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts.pauses import InnerRun
from wflint.frameworks.adk import agents
from wflint.frameworks.adk.contexts import tried
from wflint.frameworks.adk.model import FRAMEWORK, Delegated, Unit
from wflint.frameworks.adk.requests import first_request, hosted_by, may_ask
from wflint.frameworks.agent_facts import Results, sight_of
from wflint.frameworks.calls import actions
from wflint.frameworks.pausing import Pause, Trial, unconditional_place
from wflint.frameworks.stored_runs import is_blurred

TABLE = Table({"google.adk.utils.context_utils.Aclosing": LIBRARY["contextlib.aclosing"]})

_SHOW_A_PAUSE = frozenset(
    {"function_call", "get_function_calls", "long_running_tool_ids"}
    | {"requested_auth_configs", "requested_tool_confirmations"}
    | {"dict", "json", "model_dump", "model_dump_json"}
)
_EVENT, _PARTS = (ANY_ITEM,), (ANY_ITEM, "content", "parts")
_HOLD_A_PAUSE = ((), _EVENT, (*_EVENT, "actions"), _PARTS[:-1], _PARTS, (*_PARTS, ANY_ITEM))
"""The steps from a run's events to each part that has the request in it."""

_STOP = "yield each event, and return if `ctx.should_pause_invocation(event)` held for any"

RESULTS = Results(
    FRAMEWORK,
    lambda use: not _SHOW_A_PAUSE.isdisjoint(use.steps or ()),
    _HOLD_A_PAUSE.__contains__,
    "show the function calls whose id is in `event.long_running_tool_ids`, and send their answers",
    'make it a sub-agent with mode="single_turn", or answer its requests here',
)


def delegate(
    vm: Interpreter, call: Call, unit: Unit, *, has_own_session: bool
) -> tuple[Source, Unknown]:
    """Gives the events, whose uses are noted."""
    events, place = Source("events", call.at), unconditional_place(vm, call.at)
    if vm.is_hosted:
        request = first_request(vm, unit)
        pause = request and Pause(place, FRAMEWORK, (), request.pause)
        delegated = Delegated(place, pause, events, tuple(vm.enclosures), has_own_session)
        vm.events.append(delegated)
        vm.happen(delegated)
    vm.risks += 1
    return events, vm.tracked(events, "gives the events of a run")


@Unit.methods.handles("run_async")
@agents.METHODS.handles("run_async")
def _run_async(vm: Interpreter, call: Call, agent: Value, /, parent_context: Value) -> Value:
    return delegate(vm, call, agents.as_unit(vm, agent, call.at), has_own_session=False)[1]


def inner_runs(vm: Interpreter, unit: Unit) -> Iterator[InnerRun]:
    for function, at, role in hosted_by(vm, unit):
        trial = tried(vm, function, at).trial if may_ask(vm, function, role) else Trial()
        yielded = influences_on(*reached_from([trial.returned]))
        for moment in trial.history:
            run = moment.happening
            if not (isinstance(run, Delegated) and run.pause):
                continue
            is_lost = run.has_own_session or run.events not in yielded
            sequel = [] if is_lost else list(_sequel(vm, trial, moment, run))
            sight = sight_of(run.events, RESULTS, None)
            yield InnerRun(
                where(vm, run.place),
                FRAMEWORK,
                run.pause.as_witness(len(run.place.callers)),
                sight != "ignored" or is_blurred(run.events) or not (is_lost or sequel),
                advice=RESULTS.how_to_pass_on if run.has_own_session else _STOP,
                may_be_made_up_for=not is_lost and all(isinstance(x, Delegated) for x in sequel),
            )


def _sequel(vm: Interpreter, trial: Trial, start: Moment, run: Delegated) -> Iterator[object]:
    """The effects, words to the user and runs of agents that follow, whatever came of the run."""
    for moment in trial.history:
        happening = moment.happening
        items = (each.item for each in getattr(happening, "enclosures", ()))
        is_for_an_event = run.events in influences_on(*items)
        if is_for_an_event or _doubts(moment) > _doubts(start) or start not in moment.earlier():
            continue
        is_an_effect = any(each.effect.changes_something for each in actions(vm, [moment]))
        if _tells_the_user(happening) or is_an_effect or isinstance(happening, Delegated):
            yield happening


def _tells_the_user(happening: object) -> bool:
    if not isinstance(happening, OutsideCall):
        return False
    name = happening.name
    is_an_event = name.startswith("google.adk.") and name.endswith(".Event")
    return name == "builtins.print" or (is_an_event and "content" in happening.call.named)


def _doubts(moment: Moment) -> int:
    return len(moment.answers) + sum(count for _, count in moment.exits)
