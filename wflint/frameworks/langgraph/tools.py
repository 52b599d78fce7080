"""Tools, the node that runs them, and LangChain's agents."""

from collections.abc import Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.faults import Place
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.scopes import Scope
from wflint.evaluate.uncalled import blind_call
from wflint.evaluate.values import External, Object, Unknown, Value
from wflint.frameworks.langgraph.model import FRAMEWORK, Record
from wflint.frameworks.langgraph.runs import Runnable
from wflint.frameworks.pausing import Pause, certain, try_function
from wflint.source.file import Site

TABLE = Table()
_WRAPPERS = Table()

_ADD_NO_TOOLS = (
    "ContextEditing HumanInTheLoop ModelCallLimit ModelFallback ModelRetry PII Summarization"
    " ToolCallLimit ToolRetry"
)
_DEEP_AGENT_TOOLS = "delete edit_file execute glob grep ls read_file task write_file write_todos"


class Tool(Object):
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


class ToolNode(Object):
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
    vm.events.append(Wrapped(certain(vm, call.at), runnable, classes))
    return runnable


class Agent(Runnable):
    __slots__ = ("gates", "tools")

    def __init__(self, tools: ToolNode, gates: Sequence[Record], checkpointer: Value) -> None:
        super().__init__(tools.place, checkpointer)
        self.tools = tools
        self.gates = gates

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        gated = [
            Pause(self.place._replace(at=gate.at), FRAMEWORK, ())
            for gate in self.gates
            if gate.fields["tools"]
        ]
        return [*gated, *self.tools.pauses(vm)]


class Hosted(NamedTuple):
    """A function that LangGraph will call inside a run: a tool, a task or an entrypoint."""

    place: Place
    function: Value


class Gated(NamedTuple):
    """The tools that an agent is to ask about, and all the tools that it has."""

    place: Place
    gated: Sequence[str]
    available: Sequence[str]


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
    if not given:
        return Partial(TABLE["langchain.tools.tool"], call)
    return _as_tool(vm, call, given[0], name)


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
        _allow_for_real_arguments(vm, function.home)
    vm.events.append(Hosted(certain(vm, call.at), function))
    return Tool(function, name or vm.attribute(function, "__name__", call.at), call.at)


@TABLE.handles("langgraph.func.task", "langgraph.func.entrypoint")
def _task(vm: Interpreter, call: Call, function: Value = None, /, **options: Value) -> Value:
    """Each task has answers of its own, so its pauses are no concern of its caller's."""
    if function is None:
        return TABLE["langgraph.func.task"]
    vm.events.append(Hosted(certain(vm, call.at), function))
    return vm.unknown(call.whole, "is run by LangGraph", *options.values())


@TABLE.handles("langgraph.prebuilt.ToolNode", "langgraph.prebuilt.tool_node.ToolNode")
def _tool_node(
    vm: Interpreter, call: Call, tools: Value, *, name: Value = "tools", **options: Value
) -> ToolNode:
    if isinstance(tools, ToolNode):
        return tools
    given = () if tools is None else vm.iterate(tools, call.at)
    return ToolNode(certain(vm, call.at), [_as_tool(vm, call, each) for each in given], name)


@TABLE.handles(
    "langchain.agents.middleware.HumanInTheLoopMiddleware",
    "langchain.agents.middleware.human_in_the_loop.HumanInTheLoopMiddleware",
)
def _gate(vm: Interpreter, call: Call, interrupt_on: Value, **options: Value) -> Record:
    entries = interrupt_on.slots.items() if isinstance(interrupt_on, Dict) else ()
    gated = tuple(
        name
        for name, how in entries
        if isinstance(name, str) and (how is True or isinstance(how, Dict) or type(how) is Unknown)
    )
    return Record("Gate", call.sites.get("interrupt_on", call.at), {"tools": gated})


def _middleware(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    return Record("Middleware", call.at, {})


for _name in _ADD_NO_TOOLS.split():
    TABLE.setdefault(f"langchain.agents.middleware.{_name}Middleware", Native(_name, _middleware))


@TABLE.handles("langchain.agents.create_agent", "langgraph.prebuilt.create_react_agent")
def _agent(
    vm: Interpreter,
    call: Call,
    model: Value = None,
    tools: Value = None,
    *,
    middleware: Value = (),
    checkpointer: Value = None,
    built_in: Value = (),
    **options: Value,
) -> Agent:
    node = _tool_node(vm, call, tools)
    layers = vm.iterate(middleware, call.at)
    gates = [each for each in layers if isinstance(each, Record) and each.kind == "Gate"]
    names: list[Value] = [tool.name if isinstance(tool, Tool) else tool for tool in node.tools]
    # Other middleware, subagents and an output schema all bring tools of their own.
    has_more = not all(isinstance(each, Record) for each in layers) or any(
        options.get(each) for each in ("subagents", "response_format")
    )
    if not has_more and all(isinstance(name, str) for name in names):
        for gate in gates:
            vm.events.append(Gated(certain(vm, gate.at), gate.fields["tools"], [*names, *built_in]))
    return Agent(node, gates, checkpointer)


@TABLE.handles("deepagents.create_deep_agent", "deepagents.graph.create_deep_agent")
def _deep_agent(
    vm: Interpreter,
    call: Call,
    model: Value = None,
    tools: Value = None,
    *,
    middleware: Value = (),
    interrupt_on: Value = None,
    checkpointer: Value = None,
    subagents: Value = None,
    **options: Value,
) -> Agent:
    layers = (*vm.iterate(middleware, call.at), _gate(vm, call, interrupt_on))
    return _agent(
        vm,
        call,
        model,
        tools,
        middleware=layers,
        checkpointer=checkpointer,
        subagents=subagents,
        built_in=_DEEP_AGENT_TOOLS.split(),
    )
