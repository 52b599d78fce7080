"""Tools, and the node that runs them."""

from collections.abc import Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import blind_call
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import External, Unknown, Value
from wflint.frameworks.langgraph.model import Hosted
from wflint.frameworks.langgraph.runs import run_unknown_graph
from wflint.frameworks.pausing import Pause, try_function, unconditional_place
from wflint.source.file import Site

TABLE = Table()
_WRAPPERS = Table()


class Tool(Model):
    """A function that LangChain wraps, so that it is run through `invoke`."""

    __slots__ = ("at", "function", "name")

    def __init__(self, function: Value, name: Value, at: Site) -> None:
        self.function = function
        self.name = name
        self.at = at

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        return try_function(vm, self.function, self.at).pauses

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("invoke", "ainvoke", "run", "arun"):
            return Method(Native(name, _invoke), self)
        if name in _WRAPPERS:
            return Method(_WRAPPERS[name], self)
        return self.name if name in ("name", "__name__") else super().attribute(vm, name, at)


def _invoke(vm: Interpreter, call: Call, tool: Tool, /, *given: Value, **options: Value) -> Value:
    return vm.call(tool.function, blind_call(vm, tool.function, call.at))


class ToolNode(Model):
    __slots__ = ("name", "place", "tools")

    def __init__(self, place: Place, tools: Sequence[Tool | Unknown], name: Value) -> None:
        self.place = place
        self.tools = tools
        self.name = name

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _WRAPPERS:
            return Method(_WRAPPERS[name], self)
        return super().attribute(vm, name, at)

    def pausing_tools(self, vm: Interpreter) -> list[tuple[Tool, Pause]]:
        found = [(tool, tool.pauses(vm)) for tool in self.tools if isinstance(tool, Tool)]
        return [(tool, pauses[0]) for tool, pauses in found if pauses]

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        return [pause for _, pause in self.pausing_tools(vm)]


class Wrapped(NamedTuple):
    """A runnable whose exceptions of some classes lead to a fallback or another attempt."""

    place: Place
    runnable: Tool | ToolNode
    on: Sequence[Value]


@_WRAPPERS.handles("with_fallbacks", "with_retry")
def _wrap(
    vm: Interpreter, call: Call, runnable: Tool | ToolNode, /, *given: Value, **options: Value
) -> Value:
    on = options.get("exceptions_to_handle") or options.get("retry_if_exception_type")
    classes = vm.iterate(on, call.at) if on else [External(call.at, "builtins.Exception")]
    vm.events.append(Wrapped(unconditional_place(vm, call.at), runnable, classes))
    return runnable


@TABLE.handles(
    "langchain.tools.tool",
    "langchain.agents.tool",
    "langchain_core.tools.tool",
    "langchain_core.tools.convert.tool",
)
def _tool(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    name = options.get("name_or_callable")
    if given and (isinstance(given[0], str) or len(given) > 1):
        name, given = given[0], given[1:]
    # In `@tool(value)`, the value is a name, even if it is not known.
    if not given or (name is None and _is_written_as_a_decorator(call)):
        return Partial(TABLE["langchain.tools.tool"], call)
    return _as_tool(vm, call, given[0], name)


def _is_written_as_a_decorator(call: Call) -> bool:
    """True of the call in `@tool(...)`, and not of the one that applies its result."""
    return call.at != call.whole and call.whole.file.text[call.whole.start - 1] == "@"


@TABLE.handles(
    "langchain_core.tools.StructuredTool.from_function",
    "langchain.tools.StructuredTool.from_function",
)
def _from_function(
    vm: Interpreter,
    call: Call,
    func: Value = None,
    coroutine: Value = None,
    name: Value = None,
    **options: Value,
) -> Value:
    return _as_tool(vm, call, func or coroutine, name)


def _allow_for_real_arguments(vm: Interpreter, factory: Scope) -> None:
    """A factory that is tried with `None` for its dependencies makes a tool that does nothing."""
    if factory.function and factory.function.at in vm.placeholders.intersection(vm.callers):
        given = vm.unknown(factory.function.at, "is given by a caller that is not in this file")
        for parameter in factory.function.parameters:
            if factory.slots.get(parameter.name) is None:
                factory.slots[parameter.name] = given.derive(parameter.name)


def _as_tool(vm: Interpreter, call: Call, function: Value, name: Value = None) -> Tool | Unknown:
    if isinstance(function, Tool | Unknown) and name is None:
        return function
    if isinstance(function, Closure):
        pass
    name = name or vm.attribute(function, "__name__", call.at)
    vm.events.append(Hosted(unconditional_place(vm, call.at), function, name))
    return Tool(function, name, call.at)


@TABLE.handles("langgraph.prebuilt.ToolNode", "langgraph.prebuilt.tool_node.ToolNode")
def tool_node(
    vm: Interpreter, call: Call, tools: Value, *, name: Value = "tools", **options: Value
) -> ToolNode:
    if isinstance(tools, ToolNode):
        return tools
    given = () if tools is None else vm.iterate(tools, call.at)
    return ToolNode(
        unconditional_place(vm, call.at), [_as_tool(vm, call, each) for each in given], name
    )


def _invoke_one_of(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """Of tools that are looked up by a name from the model, it may be one that pauses."""
    tools = [each for each in method.holds if each is not None]
    if all(isinstance(each, Tool) for each in tools):
        for tool in tools:
            if tool.pauses(vm):
                return _invoke(vm, call, tool)
    return run_unknown_graph(vm, call, method)


def _bind_tools(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """A model only reads the tools, so their list is still known afterwards."""
    return vm.unknown(call.whole, "is a model")


TABLE.update({"*.invoke": _invoke_one_of, "*.ainvoke": _invoke_one_of, "*.bind_tools": _bind_tools})
