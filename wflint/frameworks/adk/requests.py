"""Where an agent or a node may pause."""

from collections.abc import Iterator

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Awaitable, awaited
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, External, Object, Unknown, Value
from wflint.frameworks.adk.agents import as_unit
from wflint.frameworks.adk.model import FRAMEWORK, Ran, Request, Tool, Unit, with_descendants
from wflint.frameworks.pausing import Pause, Trial, note_pause, try_function, unconditional_place
from wflint.source.file import Site

TABLE = Table()

TOOLS_THAT_ASK = ("get_user_choice", "get_user_choice_tool", "request_input")


def _request(place: Place, interrupt_id: Value = None) -> Request:
    return Request(place, Pause(place, FRAMEWORK, ()), interrupt_id)


@TABLE.handles("google.adk.events.RequestInput", "google.adk.events.request_input.RequestInput")
def _request_input(
    vm: Interpreter, call: Call, *, interrupt_id: Value = None, **options: Value
) -> Value:
    vm.events.append(_request(unconditional_place(vm, call.at), interrupt_id))
    return vm.unknown(call.whole, "is a request for input")


def _request_confirmation(vm: Interpreter, call: Call, method: Unknown) -> None:
    vm.events.append(_request(unconditional_place(vm, call.at)))


def _run_node(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """Unlike a request itself, this pauses by raising."""
    target = call.positional[0] if call.positional else call.named.get("node")
    if not isinstance(target, Object) or isinstance(target, Unknown):
        return MISSING
    unit = as_unit(vm, target, call.at)
    request = first_request(vm, unit)
    start = len(vm.events)
    vm.events.append(Ran(unconditional_place(vm, call.at), unit))
    if request:
        note_pause(vm, call.at, FRAMEWORK, request.pause)
    vm.carried_over += 1  # A second round shows that a loop starts more than one.
    vm.risks += 1
    return Awaitable(vm.unknown(call.whole, "is a node's output"), vm.events[start:], call.at)


TABLE.update({"*.request_confirmation": _request_confirmation, "*.run_node": _run_node})


def first_request(vm: Interpreter, unit: Unit) -> Request | None:
    """Of the unit or anything in it."""
    return next((each for part in with_descendants(unit) for each in own_requests(vm, part)), None)


def own_requests(vm: Interpreter, unit: Unit) -> Iterator[Request]:
    if _confirms(vm, unit.option("require_confirmation"), unit.place.at):
        yield _request(unit.place._replace(at=unit.site_of("require_confirmation"), callers=()))
    yield from _requests_in(_try(vm, unit.function, unit.place.at))
    for tool in () if "tools" in unit.assigned.slots else unit.tools:
        yield from _tool_requests(vm, tool, unit.site_of("tools"))
    callbacks = unit.option("before_tool_callback")
    for callback in callbacks.items if isinstance(callbacks, List) else (callbacks,):
        yield from _requests_in(_try(vm, callback, unit.site_of("before_tool_callback")))


def _tool_requests(vm: Interpreter, tool: Value, at: Site) -> Iterator[Request]:
    if isinstance(tool, Unit):
        yield from filter(None, [first_request(vm, tool)])
    elif isinstance(tool, Tool):
        trial = _try(vm, tool.function, tool.place.at)
        # A long-running tool that returns something lets the model carry on with that.
        waits = tool.is_long_running and awaited(trial.returned) is None
        if waits or _confirms(vm, tool.confirmation, tool.place.at):
            yield _request(tool.place._replace(callers=()))
        yield from _requests_in(trial)
    elif isinstance(tool, External):
        if tool.name.startswith("google.adk.") and tool.name.endswith(TOOLS_THAT_ASK):
            yield _request(unconditional_place(vm, at)._replace(callers=()))
    else:
        yield from _requests_in(_try(vm, tool, at))


def _confirms(vm: Interpreter, confirmation: Value, at: Site) -> bool:
    """`require_confirmation` is a flag, or a predicate that may hold."""
    if not isinstance(confirmation, Object) or isinstance(confirmation, Unknown):
        return confirmation is True
    return awaited(_try(vm, confirmation, at).returned) not in (False, None)


def _try(vm: Interpreter, function: Value, at: Site) -> Trial:
    if not isinstance(function, Object) or isinstance(function, Unknown):
        return Trial()
    return try_function(vm, function, at, node_input=vm.unknown(at, "is a node's input"))


def _requests_in(trial: Trial) -> Iterator[Request]:
    for event in trial.events:
        if isinstance(event, Request):
            yield event
        elif isinstance(event, Pause) and event.framework == FRAMEWORK:
            yield Request(event.place, event)
