"""Where an agent or a node may pause."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Awaitable, Closure, awaited
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.outside import note_call
from wflint.evaluate.paths import Assumption
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source
from wflint.evaluate.values import MISSING, External, Object, Unknown, Value, possible_items
from wflint.frameworks.actions import note_asking
from wflint.frameworks.adk import tools
from wflint.frameworks.adk.agents import as_unit
from wflint.frameworks.adk.contexts import context_parameter, tried
from wflint.frameworks.adk.model import (
    FRAMEWORK,
    Delegated,
    Hosted,
    Ran,
    Request,
    Tool,
    Unit,
    with_descendants,
)
from wflint.frameworks.pausing import Pause, note_pause, unconditional_place
from wflint.frameworks.resumed import is_bool
from wflint.source.file import Site

TABLE = Table()

TOOLS_THAT_ASK = ("get_user_choice", "get_user_choice_tool", "request_input")


class Waited(NamedTuple):
    """How one of a function's own pauses gets its answer."""

    place: Place
    pause: Pause
    kind: Literal["confirmation", "credential", "input", "node"]
    branches: tuple[Assumption, ...]
    id: Value = None
    takes_a_bool: bool = False


def _request(place: Place) -> Request:
    return Request(place, Pause(place, FRAMEWORK, ()))


def _note(vm: Interpreter, waited: Waited, question: Value, answer: Source | None = None) -> None:
    if vm.is_hosted:
        note_asking(vm, waited.pause, question, answer or Source("answer", waited.place.at))
        vm.events.append(waited)


@TABLE.handles("google.adk.events.RequestInput", "google.adk.events.request_input.RequestInput")
def _request_input(
    vm: Interpreter, call: Call, *, interrupt_id: Value = None, **options: Value
) -> Value:
    if interrupt_id is None:  # ADK makes one.
        interrupt_id = vm.unknown(call.whole, "makes an id")
        note_call(vm, "uuid.uuid4", call.with_arguments(), interrupt_id)
    place, pause, *_ = _request(unconditional_place(vm, call.at))
    question = options.get("message", ""), options.get("payload")
    takes_a_bool = is_bool(options.get("response_schema"))
    branches = tuple(vm.paths.assumptions)
    _note(vm, Waited(place, pause, "input", branches, interrupt_id, takes_a_bool), question)
    vm.events.append(Request(place, pause, interrupt_id, None if takes_a_bool else question))
    return vm.unknown(call.whole, "is a request for input")


def _request_confirmation(vm: Interpreter, call: Call, method: Unknown) -> None:
    vm.events.append(request := _request(unconditional_place(vm, call.at)))
    waited = Waited(request.place, request.pause, "confirmation", tuple(vm.paths.assumptions))
    _note(vm, waited, tuple(call.named.values()))


def _request_credential(vm: Interpreter, call: Call, method: Unknown) -> None:
    vm.events.append(request := _request(unconditional_place(vm, call.at)))
    waited = Waited(request.place, request.pause, "credential", tuple(vm.paths.assumptions))
    _note(vm, waited, None)


def _run_node(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """Unlike a request itself, this pauses by raising."""
    target, *given = call.positional or [call.named.get("node")]
    if not isinstance(target, Object):
        return MISSING
    unit = as_unit(vm, target, call.at)
    if unit.unknown:
        vm.events.append(Ran(unconditional_place(vm, call.at), unit))
        return MISSING
    request = first_request(vm, unit)
    start = len(vm.events)
    vm.events.append(Ran(unconditional_place(vm, call.at), unit))
    output = vm.unknown(call.whole, "is a node's output")
    node_input = next(iter(given), call.named.get("node_input"))
    if request:
        pause = note_pause(vm, call.at, FRAMEWORK, request.pause)
        is_the_answer = request.question and unit.kind == "node" and unit.is_rerun is False
        answer = Source("answer", call.whole) if is_the_answer else None
        waited = Waited(pause.place, pause, "node", (), call.named.get("run_id"), not answer)
        _note(vm, waited, (request.question, node_input), answer)
        output = vm.tracked(answer, "is a person's answer") if answer else output
    vm.escape([node_input], vm.unknown(call.whole, "is given to a node"), name="")
    vm.carried_over += 1  # A second round shows that a loop starts more than one.
    vm.risks += 1
    return Awaitable(output, vm.events[start:], call.at)


TABLE["*.request_confirmation"] = _request_confirmation
TABLE["*.request_credential"] = _request_credential
TABLE["*.run_node"] = _run_node


def is_a_workflow(vm: Interpreter, unit: Unit) -> bool:
    """An agent on its own counts if it can pause. One without a name only stands for its class."""
    is_an_agent = unit.kind != "node" and "name" in unit.options
    return bool(unit.children) or (is_an_agent and any(own_requests(vm, unit)))


def first_request(vm: Interpreter, unit: Unit) -> Request | None:
    """Of the unit or anything in it."""
    return next((each for part in with_descendants(unit) for each in own_requests(vm, part)), None)


def first_wait(vm: Interpreter, unit: Unit) -> Request | None:
    """As `first_request`, or a long-running tool, whose late result also needs the session."""
    tools = (tool for each in with_descendants(unit) for tool in tools_of(vm, each))
    slow = (each.place for each in tools if isinstance(each, Tool) and each.is_long_running)
    return first_request(vm, unit) or next((_request(x._replace(callers=())) for x in slow), None)


def own_requests(vm: Interpreter, unit: Unit) -> Iterator[Request]:
    if _confirms(vm, unit.option("require_confirmation"), unit.place.at):
        yield _request(unit.place._replace(at=unit.site_of("require_confirmation"), callers=()))
    if unit.kind == "node" and unit.options.get("auth_config") is not None:
        yield _request(unit.place._replace(at=unit.site_of("auth_config"), callers=()))
    for tool in tools_of(vm, unit):
        yield from _built_in_requests(vm, tool, unit.site_of("tools"))
    for function, at, role in hosted_by(vm, unit):
        for event in tried(vm, function, at).trial.events if may_ask(vm, function, role) else ():
            if isinstance(event, Request):
                yield event
            elif isinstance(event, Pause) and event.framework == FRAMEWORK:
                yield Request(event.place, event)
            elif isinstance(event, Delegated) and event.pause and not event.has_own_session:
                yield Request(event.place, event.pause)


def may_ask(vm: Interpreter, function: Value, role: str) -> bool:
    """Most tools take no context and name nothing of ADK's, and need not be tried."""
    closure = closure_of(function)
    if closure is None or role in ("body", "node") or closure.reaches(vm):
        return True
    return bool(context_parameter(vm, function))


def tools_of(vm: Interpreter, unit: Unit) -> Iterator[Value]:
    """With those of the project's own toolsets, and those that its classes of tools stand for."""
    for tool in () if "tools" in unit.assigned.slots else unit.tools:
        at = unit.site_of("tools")
        if method := _own_method(vm, tool, "get_tools", at):
            made = awaited(tried(vm, method, at).trial.returned)
            yield from possible_items(made.items if isinstance(made, List) else [made])
        elif isinstance(tool, Instance) and not _own_method(vm, tool, "run_async", at):
            yield tool.slots.get(tools.SLOT, tool)
        else:
            yield tool


def hosted_by(vm: Interpreter, unit: Unit) -> Iterator[Hosted]:
    if unit.function is not None:
        yield Hosted(unit.function, unit.place.at, "body" if unit.kind == "custom" else "node")
    for tool in tools_of(vm, unit):
        at = unit.site_of("tools")
        if isinstance(tool, Tool) and tool.function is not None:
            role: Literal["tool", "gated tool"]
            role = "tool" if tool.confirmation is False else "gated tool"
            yield Hosted(tool.function, tool.place.at, role)
        elif method := _own_method(vm, tool, "run_async", at):
            has_a_gate = _own_method(vm, tool, "check_require_confirmation", at)
            yield Hosted(method, at, "gated tool" if has_a_gate else "tool")
        elif closure_of(tool) or isinstance(tool, Instance):
            yield Hosted(tool, at, "tool")
    callbacks = unit.option("before_tool_callback")
    for callback in callbacks.items if isinstance(callbacks, List) else filter(None, [callbacks]):
        yield Hosted(callback, unit.site_of("before_tool_callback"), "callback")


def _own_method(vm: Interpreter, value: Value, name: str, at: Site) -> Value:
    """The same object each time, since a function is tried once."""
    if not (isinstance(value, Instance) and isinstance(value.cls.lookup(name), Closure)):
        return None
    method: Value = vm.memo.setdefault((_own_method, value, name), vm.attribute(value, name, at))
    return method


def _built_in_requests(vm: Interpreter, tool: Value, at: Site) -> Iterator[Request]:
    if isinstance(tool, Unit):
        yield from filter(None, [first_request(vm, tool)])
    elif isinstance(tool, Tool):
        at = tool.place.at
        # A long-running tool that returns something lets the model carry on with that.
        waits = tool.is_long_running and _returned(vm, tool.function, at) is None
        if waits or _confirms(vm, tool.confirmation, at):
            yield _request(tool.place._replace(callers=()))
    elif isinstance(tool, External):
        if tool.name.startswith("google.adk.") and tool.name.endswith(TOOLS_THAT_ASK):
            yield _request(unconditional_place(vm, at)._replace(callers=()))
    elif _confirms(vm, _own_method(vm, tool, "check_require_confirmation", at), at):
        yield _request(unconditional_place(vm, at)._replace(callers=()))


def _confirms(vm: Interpreter, confirmation: Value, at: Site) -> bool:
    """`require_confirmation` is a flag, or a predicate that may hold."""
    if not isinstance(confirmation, Object) or isinstance(confirmation, Unknown):
        return confirmation is True
    return _returned(vm, confirmation, at) not in (False, None)


def _returned(vm: Interpreter, function: Value, at: Site) -> Value:
    return awaited(tried(vm, function, at).trial.returned)
