"""Tools, and the node that runs them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from wflint.effects import RUNS_ANY_TOOL, Effect
from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import blind_call, closure_of
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.outside import note_call
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import contents, note_passed
from wflint.evaluate.sources import PARAMETER, Source
from wflint.evaluate.values import MISSING, External, Test, Unknown, Value, possible_items
from wflint.frameworks.actions import note_asking
from wflint.frameworks.calls import actions
from wflint.frameworks.langgraph.configs import config_of, handed_down
from wflint.frameworks.langgraph.model import FRAMEWORK, Harmless, Hosted, listed
from wflint.frameworks.pausing import Pause, Trial, note_pause, try_function, unconditional_place
from wflint.frameworks.swallowing import Recovery
from wflint.source.file import Site

TABLE = Table()
_METHODS = Table()

_RUNS_A_TOOL = Effect("unclear", "runs a tool")
_RUNS = ("invoke", "ainvoke", "run", "arun")


class Tool(Model):
    """A function that LangChain wraps, so that it is run through `invoke`."""

    __slots__ = ("ends_the_run", "function", "name", "place")

    def __init__(
        self, function: Value, name: Value, place: Place, *, ends_the_run: bool = False
    ) -> None:
        self.ends_the_run = ends_the_run
        self.function = function
        self.name = name
        self.place = place

    def trial(self, vm: Interpreter) -> Trial:
        return try_function(vm, self.function, self.place.at)

    def may_reach(self, vm: Interpreter) -> bool:
        return may_reach(vm, self.function)

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        return self.trial(vm).pauses if self.may_reach(vm) else ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _METHODS:
            return Method(_METHODS[name], self)
        if name in ("func", "coroutine"):
            return self.function
        if name in ("name", "__name__"):
            return self.name
        return Harmless(vm.unknown(at, "is part of a tool").part(name))

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        if name == "name" and value != self.name:
            self.name = vm.unknown(at, "is renamed")


def may_reach(vm: Interpreter, function: Value) -> bool:
    """An inner function or a method may be handed something that pauses."""
    if isinstance(function, Closure) and function.home.function is None:
        return function.reaches(vm)
    return True


class ToolNode(Model):
    __slots__ = ("given", "is_complete", "name", "place", "tools", "wrappers")

    def __init__(self, place: Place, tools: Sequence[Tool], name: Value, is_complete: bool) -> None:
        self.place = place
        self.tools = tools
        self.name = name
        self.is_complete = is_complete
        self.given: Sequence[Value] = ()
        """Its list of tools as it was given, with what is not known in it."""
        self.wrappers: list[Partial] = []
        """What runs around each call of a tool."""

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        asking = (each for each in self.wrappers if (own := closure_of(each)) and own.reaches(vm))
        trials = (try_function(vm, each, self.place.at) for each in asking)
        own_pauses = (pause for trial in trials for pause in trial.pauses if not pause.inner)
        return [*self.pauses_of_tools(vm), *own_pauses]

    def pauses_of_tools(self, vm: Interpreter) -> Sequence[Pause]:
        return [pause for tool in self.tools for pause in tool.pauses(vm)[:1]]

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _METHODS:
            return Method(_METHODS[name], self)
        return Harmless(vm.unknown(at, "is part of a node").part(name))


class Wrapped(NamedTuple):
    """A runnable whose exceptions of some classes lead to a fallback or another attempt."""

    place: Place
    runnable: Tool | ToolNode
    recovery: Recovery


class OneCallATurn(NamedTuple):
    """A model is told to call one tool a turn, or its calls are cut down."""

    place: Place


@_METHODS.handles(*_RUNS)
def _invoke(
    vm: Interpreter, call: Call, tool: Tool | ToolNode, /, *given: Value, **options: Value
) -> Value:
    note_passed(vm, call._replace(positional=given))
    moments = vm.paths.history.moments
    start = len(moments)
    if isinstance(tool, Tool):
        config = config_of(vm, next(iter(given[1:]), options.get("config")), call)
        with handed_down(vm, config):
            value = vm.call(tool.function, blind_call(vm, tool.function, call.at))
    else:
        value = run_any_tool(vm, call, tool)
    done = (each.happening for each in moments[start:])
    if not any(map(_shows_what_it_does, done)):
        effect = (
            RUNS_ANY_TOOL if isinstance(tool, ToolNode) and _may_act(vm, tool) else _RUNS_A_TOOL
        )
        note_call(vm, "", call, vm.unknown(call.whole, "is the result of a tool"), effect)
    return value


def _may_act(vm: Interpreter, node: ToolNode) -> bool:
    done = (action for tool in node.tools for action in actions(vm, tool.trial(vm).history))
    return not node.is_complete or any(each.effect.kind == "write" for each in done)


def _shows_what_it_does(happening: object) -> bool:
    """A tool that is seen to ask or to read is judged by its body alone."""
    is_a_read = isinstance(happening, OutsideCall) and happening.effect.varies
    return is_a_read or isinstance(happening, Pause)


def run_any_tool(vm: Interpreter, call: Call, node: ToolNode) -> Value:
    if pauses := node.pauses_of_tools(vm):
        note_asking(vm, note_pause(vm, call.at, FRAMEWORK, pauses[0]))
    vm.risks += 1
    return vm.unknown(call.whole, "is the result of a tool")


@_METHODS.handles("with_fallbacks", "with_retry")
def _wrap(
    vm: Interpreter, call: Call, runnable: Tool | ToolNode, /, *given: Value, **options: Value
) -> Value:
    vm.events.append(Wrapped(unconditional_place(vm, call.at), runnable, recovery_of(vm, call)))
    return runnable


def recovery_of(vm: Interpreter, call: Call) -> Recovery:
    on = call.named.get("exceptions_to_handle") or call.named.get("retry_if_exception_type")
    classes = vm.iterate(on, call.at) if on else [External(call.at, "builtins.Exception")]
    return Recovery(call.at, "fallback", classes)


@_METHODS.handles("with_config")
def _unchanged(vm: Interpreter, call: Call, runnable: Value, /, *a: Value, **k: Value) -> Value:
    return runnable


@TABLE.handles(
    "langchain.tools.tool",
    "langchain.agents.tool",
    "langchain_core.tools.tool",
    "langchain_core.tools.convert.tool",
)
def _tool(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    name = options.get("name_or_callable")
    # A function from outside is known by a name. Any other unknown value is the tool's name.
    is_name = given and (not isinstance(given[0], Model | External) or len(given) > 1)
    if is_name:
        name, given = given[0], given[1:]
    if not given:
        return Partial(TABLE["langchain.tools.tool"], call)
    return as_tool(vm, call, given[0], name)


def _from_function(
    vm: Interpreter,
    call: Call,
    func: Value = None,
    coroutine: Value = None,
    name: Value = None,
    *others: Value,
    **options: Value,
) -> Value:
    return as_tool(vm, call, func or coroutine, name)


def _named_tool(
    vm: Interpreter, call: Call, name: Value = None, func: Value = None, *a: Value, **k: Value
) -> Value:
    return as_tool(vm, call, func or k.get("coroutine"), name)


def _from_named_function(
    vm: Interpreter, call: Call, func: Value = None, name: Value = None, *a: Value, **k: Value
) -> Value:
    return _named_tool(vm, call, name, func, **k)


@TABLE.handles(
    "langchain_core.runnables.RunnableLambda",
    "langchain_core.runnables.chain",
    "langgraph.utils.runnable.RunnableCallable",
)
def _runnable(vm: Interpreter, call: Call, func: Value, *rest: Value, **options: Value) -> Value:
    name = options.get("name") or vm.attribute(func, "__name__", call.at)
    return Tool(func, name, unconditional_place(vm, call.at))


def _set_fields(vm: Interpreter, call: Call, owner: Value, /, *a: Value, **fields: Value) -> None:
    if isinstance(owner, Instance):
        for name, value in fields.items():
            vm.heap.write(owner, name, value)


def _invoke_own(vm: Interpreter, call: Call, tool: Value, /, *a: Value, **k: Value) -> Value:
    made = as_tool(vm, call, tool)
    return _invoke(vm, call, made) if isinstance(made, Tool) else vm.call_unknown(None, call)


class _BaseTool(Base):
    __slots__ = ()
    members: ClassVar[Mapping[str, Value]] = {
        "__init__": Native("__init__", _set_fields),
        **{name: Native(name, _invoke_own) for name in _RUNS},
    }


_BASE_TOOL = _BaseTool()
for _module in ("langchain.tools", "langchain_core.tools", "langchain_core.tools.base"):
    TABLE[f"{_module}.BaseTool"] = _BASE_TOOL
for _module in ("langchain.tools", "langchain_core.tools"):
    TABLE.handles(f"{_module}.StructuredTool.from_function")(_from_function)
    TABLE.handles(f"{_module}.StructuredTool", f"{_module}.Tool")(_named_tool)
    TABLE.handles(f"{_module}.Tool.from_function")(_from_named_function)


def as_tool(vm: Interpreter, call: Call, function: Value, name: Value = None) -> Value:
    """The value itself, if it is no function of the project's."""
    if isinstance(function, Instance) and _BASE_TOOL in function.cls.ancestors:
        name = vm.attribute(function, "name", call.at)
        runs = [each for each in ("_run", "_arun") if function.cls.lookup(each) is not MISSING]
        methods = [vm.attribute(function, each, call.at) for each in runs]
        reaching = (each for each in methods if (own := closure_of(each)) and own.reaches(vm))
        function = next(reaching, methods[-1] if methods else None)
    elif name is None and not closure_of(function):
        return function
    name = name or vm.attribute(function, "__name__", call.at)
    place = unconditional_place(vm, call.at)
    vm.events.append(Hosted(place, function, name))
    return Tool(function, name, place, ends_the_run=bool(call.named.get("return_direct")))


@TABLE.handles("langgraph.prebuilt.ToolNode", "langgraph.prebuilt.tool_node.ToolNode")
def tool_node(
    vm: Interpreter, call: Call, tools: Value, *, name: Value = "tools", **options: Value
) -> ToolNode:
    if isinstance(tools, ToolNode):
        return tools
    items, is_complete = listed(vm, tools, call.at)
    made = [as_tool(vm, call, each) for each in possible_items(items)]
    known = list({each: None for each in made if isinstance(each, Tool)})
    is_complete &= all(isinstance(each, Tool) and isinstance(each.name, str) for each in made)
    node = ToolNode(unconditional_place(vm, call.at), known, name, is_complete)
    node.given = tuple(items)
    host_wrappers(
        vm, node, [options.get("wrap_tool_call"), options.get("awrap_tool_call")], call.at
    )
    return node


class _AroundATool(Partial):
    """A wrapper with its arguments. A gate for other tools than the node's never asks."""

    __slots__ = ("names",)

    names: tuple[Value, ...]
    """Empty if they are not all known."""

    def call(self, vm: Interpreter, call: Call) -> Value:
        if self.names and isinstance(request := self.given.positional[0], Unknown):
            name = request.part("tool_call").part("name")
            vm.paths.known.assume(vm.heap, Test(name.symbol, "in", self.names), True)
        return super().call(vm, call)


def host_wrappers(
    vm: Interpreter,
    node: ToolNode,
    wrappers: Iterable[Value],
    at: Site,
    built_in: Sequence[str] = (),
) -> list[Partial]:
    """What wraps tool calls is given a `handler`, out of which a tool's pause comes."""

    def handler(vm: Interpreter, call: Call, request: Value) -> Value:
        # Under a condition, this may be the way only for tools that do not pause.
        is_for_all = not any(vm.paths.circumstances())
        node_run = node if is_for_all else ToolNode(node.place, (), "", False)
        result = run_any_tool(vm, call, node_run)
        note_passed(vm, call)
        if not node_run.pauses_of_tools(vm):
            note_call(vm, "", call, vm.unknown(call.whole, "is a tool's result"), RUNS_ANY_TOOL)
        return result

    names = (*(each.name for each in node.tools), *built_in) if node.is_complete else ()
    hosted: list[Partial] = []
    for wrapper in filter(closure_of, wrappers) if names or not node.is_complete else ():
        request = vm.tracked(Source(PARAMETER, at), "is a call of a tool")
        around = _AroundATool(wrapper, Call(at, at, (request, Native("handler", handler))))
        around.names = names
        hosted.append(around)
    vm.events += [Hosted(unconditional_place(vm, at), each) for each in hosted]
    node.wrappers += hosted
    return hosted


def _tools_condition(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """Code that goes on to look at the calls has first returned if the answer was END."""
    if callee.qualified_name.startswith("langgraph.") and call.positional:
        last = vm.item(vm.item(call.positional[0], "messages", call.at), -1, call.at)
        if isinstance(calls := vm.attribute(last, "tool_calls", call.at), Unknown):
            vm.paths.known.assume(vm.heap, Test(calls.symbol), True)
    return MISSING


def _bind_tools(vm: Interpreter, call: Call, method: Unknown) -> Value:
    """A model only reads the tools, so their list is still known afterwards."""
    _note_limit_on_calls(vm, call, method)
    model = vm.unknown(call.whole, "is a model")
    model.access = method.access_to("()")
    return model


def _note_limit_on_calls(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    dicts = [each.slots for each in contents(call.named.values()) if isinstance(each, Dict)]
    for options in (call.named, *dicts):
        calls = options.get("tool_calls", MISSING)
        if (
            options.get("parallel_tool_calls", True) is not True
            or "disable_parallel_tool_use" in options
            or (isinstance(calls, List) and len(calls.items) == 1)
        ):
            vm.events.append(OneCallATurn(unconditional_place(vm, call.at)))
    return MISSING


def _cut_calls(vm: Interpreter, call: Call, owner: Unknown) -> Value:
    return _note_limit_on_calls(vm, call.with_arguments(tool_calls=call.positional[0]), owner)


TABLE.update({"*.bind_tools": _bind_tools, "*.tool_calls=": _cut_calls})
TABLE["*.tools_condition"] = _tools_condition
for _pattern in ("*.bind", "*.model_copy", "langchain.*", "langchain_core.messages.*"):
    TABLE[_pattern] = _note_limit_on_calls
for _provider in ("anthropic", "aws", "google_genai", "groq", "litellm", "openai"):
    TABLE[f"langchain_{_provider}.*"] = _note_limit_on_calls
