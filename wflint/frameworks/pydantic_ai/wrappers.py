"""Subclasses of `WrapperToolset`, through whose `call_tool` the pauses of other tools pass."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Base, Class, Instance
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native
from wflint.evaluate.values import Value, source_of
from wflint.frameworks.agent_tools import own_pauses
from wflint.frameworks.agents import Tool
from wflint.frameworks.pausing import Pause, note_pause
from wflint.source import syntax
from wflint.source.file import Site

ERRORS = ("ApprovalRequired", "CallDeferred")


def lineage_of(error: str) -> tuple[str, ...]:
    return error, "Exception", "BaseException"


def call_tool(
    vm: Interpreter,
    call: Call,
    toolset: Tool,
    /,
    name: Value,
    tool_args: Value,
    ctx: Value,
    tool: Value,
) -> Value:
    """A caller that names one of the errors, or makes a context, may decide the pause itself."""
    is_as_given = source_of(ctx) is not None
    usages = (each.function.usage for each in vm.stack.frames)
    is_handled = not is_as_given or any(
        "tool_call_approved" in each.assigned_attributes or not each.read.isdisjoint(ERRORS)
        for each in usages
    )
    if not is_handled and (pause := next(_raised_by(vm, toolset), None)):
        note_pause(vm, call.at, toolset.framework, pause, pause.lineage)
    vm.risks += 1
    return vm.unknown(call.whole, "is the result of a tool")


def _raised_by(vm: Interpreter, toolset: Tool) -> Iterator[Pause]:
    """`requires_approval=True` stops a call before any toolset gets it, and raises nothing."""
    for tool in toolset.with_members():
        for pause in own_pauses(vm, tool, anywhere=True):
            if pause.lineage:
                yield pause
            elif _raises_for_its_gate(tool):
                yield pause._replace(lineage=lineage_of(tool.errors[0]))


def _raises_for_its_gate(tool: Tool) -> bool:
    return tool.kind == "toolset" and bool(tool.errors)


def unchanged_toolset(wrapper: Value) -> Value:
    """What a wrapper holds, if it offers those tools as they are. Otherwise None."""
    if not isinstance(wrapper, Instance) or closure_of(wrapper.cls.lookup("get_tools")):
        return None
    is_a_wrapper = any(isinstance(each, WrapperToolset) for each in wrapper.cls.ancestors)
    return wrapper.slots.get("wrapped") if is_a_wrapper else None


def gates_inside(wrapper: Instance) -> list[Tool]:
    """Those that stop a call whatever the wrapper's `call_tool` does."""
    toolset = unchanged_toolset(wrapper)
    tools = toolset.with_members() if isinstance(toolset, Tool) else []
    gated = (each for each in tools if each.gate and not _raises_for_its_gate(each))
    return [Tool(each.framework, each.place, each.gate, name=each.name) for each in gated]


def _init(vm: Interpreter, call: Call, wrapper: Instance, /, wrapped: Value) -> None:
    vm.heap.write(wrapper, "wrapped", wrapped)


def _pass_on(
    vm: Interpreter, call: Call, wrapper: Instance, /, *given: Value, **options: Value
) -> Value:
    inner = vm.attribute(vm.attribute(wrapper, "wrapped", call.at), "call_tool", call.at)
    return vm.call(inner, call.with_arguments(*given, **options))


class WrapperToolset(Base):
    __slots__ = ()

    members: ClassVar[Mapping[str, Value]] = {
        "__init__": Native("__init__", _init),
        "call_tool": Native("call_tool", _pass_on),
    }

    def derive_class(self, vm: Interpreter, cls: Class, at: Site) -> Value:
        """A subclass that is a dataclass has `wrapped` as its first field."""
        cls.body.annotations = {"wrapped": syntax.Unsupported(at), **(cls.body.annotations or {})}
        return cls
