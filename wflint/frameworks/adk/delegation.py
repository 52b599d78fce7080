"""Custom agents and tools that run an agent themselves."""

from collections.abc import Iterator

from wflint.evaluate.arguments import Call
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Native, Table
from wflint.evaluate.outside import influences_on, reached_from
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
from wflint.source.file import Site

TABLE = Table()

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


class _Closing(Model):
    __slots__ = ("events",)

    def __init__(self, events: Value) -> None:
        self.events = events

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("__aenter__", "__enter__"):
            return Native(name, lambda vm, call: self.events)
        return super().attribute(vm, name, at)


@TABLE.handles("contextlib.aclosing", "google.adk.utils.context_utils.Aclosing")
def _closing(vm: Interpreter, call: Call, events: Value, /) -> Value:
    return _Closing(events)


def inner_runs(vm: Interpreter, unit: Unit) -> Iterator[InnerRun]:
    for function, at, role in hosted_by(vm, unit):
        trial = tried(vm, function, at).trial if may_ask(vm, function, role) else Trial()
        yielded = influences_on(*reached_from([trial.returned]))
        for moment in trial.history:
            run = moment.happening
            if not (isinstance(run, Delegated) and run.pause):
                continue
            is_lost = run.has_own_session or run.events not in yielded
            is_harmless = not is_lost and not _goes_on(vm, trial, moment, run)
            sight = sight_of(run.events, RESULTS, None)
            yield InnerRun(
                where(vm, run.place),
                FRAMEWORK,
                run.pause.as_witness(len(run.place.callers)),
                is_harmless or sight != "ignored",
                advice=RESULTS.how_to_pass_on if run.has_own_session else _STOP,
            )


def _goes_on(vm: Interpreter, trial: Trial, start: Moment, run: Delegated) -> bool:
    """Whether it acts, tells the user something or runs an agent, whatever has come of the run."""
    for moment in trial.history:
        happening = moment.happening
        items = (each.item for each in getattr(happening, "enclosures", ()))
        is_for_an_event = run.events in influences_on(*items)
        if is_for_an_event or _doubts(moment) > _doubts(start) or start not in moment.earlier():
            continue
        if isinstance(happening, Delegated) or (
            isinstance(happening, OutsideCall) and happening.name == "builtins.print"
        ):
            return True
        if any(each.effect.changes_something for each in actions(vm, [moment])):
            return True
    return False


def _doubts(moment: Moment) -> int:
    return len(moment.answers) + sum(count for _, count in moment.exits)
