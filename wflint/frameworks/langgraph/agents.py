"""LangChain's agents and their middleware."""

from collections.abc import Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.langgraph.model import FRAMEWORK, Hosted, Record
from wflint.frameworks.langgraph.runs import Runnable
from wflint.frameworks.langgraph.tools import Tool, ToolNode, tool_node
from wflint.frameworks.pausing import Pause, note_pause, unconditional_place
from wflint.source.file import Site

TABLE = Table()

_ADD_NO_TOOLS = (
    "ContextEditing HumanInTheLoop ModelCallLimit ModelFallback ModelRetry PII Summarization"
    " ToolCallLimit ToolRetry"
)
_DEEP_AGENT_TOOLS = "delete edit_file execute glob grep ls read_file task write_file write_todos"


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


class Gated(NamedTuple):
    """The tools that an agent is to ask about, and all the tools that it has."""

    place: Place
    gated: Sequence[str]
    available: Sequence[str]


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


@TABLE.handles(
    "langchain.agents.middleware.wrap_tool_call", "langchain.agents.middleware.types.wrap_tool_call"
)
def _wrap_tool_call(vm: Interpreter, call: Call, func: Value = None, **options: Value) -> Value:
    if func is None:
        decorator = TABLE["langchain.agents.middleware.wrap_tool_call"]
        return vm.call_unknown(None, call) if "tools" in options else decorator
    return Record("Middleware", call.at, {"wrap_tool_call": func})


def _host_wrappers(vm: Interpreter, layer: Value, node: ToolNode, at: Site) -> None:
    """Middleware that wraps tool calls is given a `handler`, out of which a tool's pause comes."""

    def handler(vm: Interpreter, call: Call, request: Value) -> Value:
        # Under a condition, this may be the way only for tools that do not pause.
        if not any(vm.paths.circumstances()) and (pauses := node.pauses(vm)):
            note_pause(vm, call.at, FRAMEWORK, pauses[0])
        vm.risks += 1
        return vm.unknown(call.whole, "is the result of a tool")

    for name in ("wrap_tool_call", "awrap_tool_call"):
        wrapper = vm.attribute(layer, name, at) if isinstance(layer, Record | Instance) else None
        if isinstance(wrapper, Closure | Method):
            given = vm.unknown(at, "is a call of a tool"), Native("handler", handler)
            vm.events.append(
                Hosted(unconditional_place(vm, at), Partial(wrapper, Call(at, at, given)))
            )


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
    node = tool_node(vm, call, tools)
    layers = vm.iterate(middleware, call.at)
    gates = [each for each in layers if isinstance(each, Record) and each.kind == "Gate"]
    for layer in layers:
        _host_wrappers(vm, layer, node, call.at)
    names: list[Value] = [tool.name if isinstance(tool, Tool) else tool for tool in node.tools]
    # Other middleware, subagents and an output schema all bring tools of their own.
    has_more = not all(isinstance(each, Record) for each in layers) or any(
        options.get(each) for each in ("subagents", "response_format")
    )
    if not has_more and all(isinstance(name, str) for name in names):
        for gate in gates:
            vm.events.append(
                Gated(unconditional_place(vm, gate.at), gate.fields["tools"], [*names, *built_in])
            )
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
