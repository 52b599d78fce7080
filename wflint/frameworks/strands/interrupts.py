"""Tools, hooks, plugins and interventions, and the ways in which they pause."""

from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Partial, parameters_left
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Table
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import influences_on
from wflint.evaluate.sources import Source, Sources
from wflint.evaluate.types import declared
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.frameworks import agents
from wflint.frameworks.actions import note_asking
from wflint.frameworks.agents import Tool, make_tool
from wflint.frameworks.pausing import note_pause, unconditional_place
from wflint.frameworks.strands.model import FRAMEWORK, METHODS, Runnable
from wflint.source.file import Site

ERROR = "InterruptException"
GUARDED = {
    "BeforeModelCallEvent": "",
    "BeforeNodeCallEvent": "the node",
    "BeforeToolCallEvent": "the tool",
    "BeforeToolsEvent": "each tool",
    "ToolContext": "",
}
"""What has `interrupt`, and what Strands runs next unless that is cancelled."""
MIDDLEWARE = {"AgentStreamStage": "AgentStreamContext", "ExecuteToolStage": "ExecuteToolContext"}
LIBRARIES = ("strands.", "strands_tools.")

TABLE = Table()
_TOOL = "<tool>"
_HOOK = "<hook>"


class ContextGiven(NamedTuple):
    place: Place
    context: Source


class Interrupted(NamedTuple):
    place: Place
    named_from: Sources
    guarded: str


def _context(vm: Interpreter, at: Site, class_name: str) -> Value:
    vm.events.append(given := ContextGiven(unconditional_place(vm, at), Source("context", at)))
    return vm.tracked(given.context, "is given by Strands", f"strands.{class_name}()")


def _last_name(value: Value) -> str:
    return value.qualified_name.rpartition(".")[2] if isinstance(value, Unknown) else ""


@TABLE.handles("strands.tool", "strands.tools.tool", "strands.tools.decorator.tool")
def _tool(
    vm: Interpreter, call: Call, /, func: Value = None, context: Value = False, **options: Value
) -> Value:
    """The function can still be called, as a method too."""
    if func is None:
        return Partial(TABLE["strands.tool"], call)
    if closure := closure_of(func):
        name = "tool_context" if context is True else context
        given = {name: _context(vm, call.at, "ToolContext")} if isinstance(name, str) else {}
        tool = make_tool(vm, FRAMEWORK, call.at, func, given=given)
        tool.name = agents.text_of(options.get("name")) or tool.name
        vm.heap.write(closure, _TOOL, tool)
    return func


def as_tool(vm: Interpreter, at: Site, value: Value) -> Value:
    """An item of an agent's `tools`."""
    if closure := closure_of(value):
        return closure.slots.get(_TOOL)
    name = value.qualified_name if isinstance(value, Unknown) else ""
    if name.startswith("strands.vended_tools.") and "handoff_to_user" in name:
        return Tool(FRAMEWORK, unconditional_place(vm, at), at, name="handoff_to_user")
    return value


@TABLE.handles("strands.plugins.hook", "strands.plugins.decorator.hook")
def _hook(vm: Interpreter, call: Call, /, func: Value = None) -> Value:
    if closure := closure_of(func):
        vm.heap.write(closure, _HOOK, True)
    return TABLE["strands.plugins.hook"] if func is None else func


@METHODS.handles("add_hook")
def add_hook(
    vm: Interpreter,
    call: Call,
    agent: Tool,
    /,
    callback: Value,
    event_type: Value = None,
    **rest: Value,
) -> None:
    """A provider, a plugin, an intervention or a function."""
    if isinstance(callback, Instance):
        _add_methods(vm, call, agent, callback)
    elif closure := closure_of(callback):
        first = next(iter(parameters_left(callback) or ()), None)
        for each in closure.node.parameters if first and event_type is None else ():
            if first and each.name == first.name:
                event_type = declared(vm, each.annotation, closure.home).kind
        _attach(vm, call, agent, callback, _last_name(event_type))
    else:
        agent.add([callback], *LIBRARIES)


def _attach(vm: Interpreter, call: Call, agent: Tool, callback: Value, event: str) -> None:
    events = (parameters_left(callback) or ())[:1]
    can_pause = event in GUARDED or event in MIDDLEWARE.values()
    given = {each.name: _context(vm, call.at, event) for each in events if can_pause}
    # A provider's own file does not show that it is ever used, so its hooks count as the agent's.
    at = call.at if call.at.file is agent.place.at.file else agent.place.at
    hook = make_tool(vm, FRAMEWORK, at, callback, given=given)
    hook.kind = "hook"
    if isinstance(agent, Runnable) and (closure := closure_of(callback)):
        usage = closure.node.usage
        if "interrupts" in usage.read:  # It may show a pause, or answer it at once.
            agent.is_watched = agent.is_stored = True
        if "messages" in usage.assigned_attributes or {"clear", "messages"} <= usage.read:
            agent.forget_messages(vm)
    agent.members.append(hook)


def _add_methods(vm: Interpreter, call: Call, agent: Tool, owner: Instance) -> None:
    for method in owner.cls.methods():
        bound, name = Method(method, owner), method.node.name
        if owner.cls.lookup(name) is not method:
            continue
        if name in ("init_agent", "register_hooks"):
            vm.call(bound, call.with_arguments(agent))
        elif name == "before_tool_call":
            _attach(vm, call, agent, bound, "BeforeToolCallEvent")
        elif _HOOK in method.slots:
            add_hook(vm, call, agent, bound)
        else:
            agent.add([method.slots.get(_TOOL)])


@METHODS.handles("add_callback")
def _add_callback(
    vm: Interpreter, call: Call, agent: Tool, /, event_type: Value, callback: Value, **rest: Value
) -> None:
    """An agent stands in for its own registry of hooks."""
    add_hook(vm, call, agent, callback, event_type)


@METHODS.handles("add_middleware")
def _add_middleware(
    vm: Interpreter, call: Call, agent: Tool, /, stage_or_phase: Value, handler: Value
) -> None:
    _attach(vm, call, agent, handler, MIDDLEWARE.get(_last_name(stage_or_phase), ""))


@TABLE.handles(
    *(f"strands.vended_interventions{each}.HumanInTheLoop" for each in ("", ".hitl", ".hitl.hitl"))
)
def _human_in_the_loop(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    """With `ask`, it gets the answer itself."""
    asks = options.get("ask") is None and not call.more_named
    place = unconditional_place(vm, call.at)
    return Tool(FRAMEWORK, place, call.at if asks else None, kind="hook", name="HumanInTheLoop")


def _confirm(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    if callee.qualified_name.startswith("strands.") and call.named.get("response") is None:
        vm.events.append(agents.Gated(unconditional_place(vm, call.at)))
    return MISSING


def _interrupt(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    owner = callee.qualified_name.removesuffix("().interrupt").rpartition(".")[2]
    is_ours = owner in GUARDED or owner in MIDDLEWARE.values()
    given = dict(zip(("name", "reason", "response"), call.positional, strict=False), **call.named)
    if not (is_ours and callee.qualified_name.startswith("strands.")):
        return MISSING
    if given.get("response") is not None and not isinstance(given["response"], Unknown):
        return given["response"]
    pause = note_pause(vm, call.at, FRAMEWORK, lineage=(ERROR, "Exception", "BaseException"))
    answer = Source("answer", call.whole) if owner in GUARDED else None  # Middleware's is wrapped.
    note_asking(vm, pause, (given.get("name"), given.get("reason")), answer)
    named_from = influences_on(given.get("name"))
    vm.events.append(Interrupted(pause.place, named_from, GUARDED.get(owner, "")))
    vm.risks += 1
    why = "is a person's answer"
    return vm.tracked(answer, why) if answer else vm.unknown(call.whole, why)


TABLE.update({"*.Confirm": _confirm, "*.interrupt": _interrupt})
