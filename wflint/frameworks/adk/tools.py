"""Building tools."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Value
from wflint.frameworks.adk.agents import as_unit, settled
from wflint.frameworks.adk.model import Tool, Wrapped
from wflint.frameworks.pausing import unconditional_place

TABLE = Table()

SLOT = "<tool>"
"""Of an instance of the project's own class of tools: the tool that its base class makes."""


def _initialise(
    vm: Interpreter, call: Call, instance: Instance, /, *given: Value, **options: Value
) -> None:
    base = next(each for each in instance.cls.ancestors if isinstance(each, _ToolClass))
    vm.heap.write(instance, SLOT, base.call(vm, call._replace(positional=given)))


class _ToolClass(Base):
    __slots__ = ("make",)

    members: ClassVar[Mapping[str, Value]] = {"__init__": Native("__init__", _initialise)}

    def __init__(self, make: Native) -> None:
        self.make = make

    def call(self, vm: Interpreter, call: Call) -> Value:
        return self.make.call(vm, call)


def _add(make: Callable[..., Tool], name: str, *modules: str) -> None:
    names = [f"google.adk.tools.{name}", *(f"google.adk.tools.{each}.{name}" for each in modules)]
    TABLE.update(dict.fromkeys(names, _ToolClass(Native(names[0], make))))


def _confirmation_place(vm: Interpreter, call: Call) -> Place:
    return unconditional_place(vm, call.sites.get("require_confirmation", call.at))


def _function_tool(
    vm: Interpreter, call: Call, func: Value, require_confirmation: Value = False, **options: Value
) -> Tool:
    return Tool(_confirmation_place(vm, call), func, settled(vm, require_confirmation))


def _mcp_tools(
    vm: Interpreter, call: Call, *, require_confirmation: Value = False, **options: Value
) -> Tool:
    return Tool(_confirmation_place(vm, call), None, settled(vm, require_confirmation))


def _long_running_tool(vm: Interpreter, call: Call, func: Value, **options: Value) -> Tool:
    return Tool(unconditional_place(vm, call.at), func, is_long_running=True)


def _confirming_tool(vm: Interpreter, call: Call, **options: Value) -> Tool:
    return Tool(unconditional_place(vm, call.at), None, confirmation=True)


def _authenticated_tool(vm: Interpreter, call: Call, *, func: Value, **options: Value) -> Tool:
    return Tool(unconditional_place(vm, call.at), func)


def _agent_tool(vm: Interpreter, call: Call, agent: Value, *rest: Value, **options: Value) -> Tool:
    place = unconditional_place(vm, call.at)
    vm.events.append(Wrapped(place, as_unit(vm, agent, call.at)))
    return Tool(place, None)


_add(_function_tool, "FunctionTool", "function_tool")
_add(_long_running_tool, "LongRunningFunctionTool", "long_running_tool")
_add(_confirming_tool, "ExecuteBashTool", "bash_tool")
_add(_confirming_tool, "ComputerUseToolset", "computer_use.computer_use_toolset")
_add(_authenticated_tool, "AuthenticatedFunctionTool", "authenticated_function_tool")
for _name in ("McpToolset", "MCPToolset"):
    _add(_mcp_tools, _name, "mcp_tool", "mcp_tool.mcp_toolset")
for _name in ("McpTool", "MCPTool"):
    _add(_mcp_tools, _name, "mcp_tool", "mcp_tool.mcp_tool")
# A subclass of this one most often runs the agent in a way of its own.
TABLE.handles("google.adk.tools.AgentTool", "google.adk.tools.agent_tool.AgentTool")(_agent_tool)
