"""The middleware of LangChain's agents."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, Value, alternatives, possible_items
from wflint.frameworks.langgraph.model import listed
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

TABLE = Table()

_PACKAGE = "langchain.agents.middleware"
_TOOL_WRAPPER = "wrap_tool_call"
_UPDATING_HOOKS = ("before_agent", "before_model", "after_model", "after_agent")
_HOOKS = (*_UPDATING_HOOKS, "wrap_model_call")
_ALL_DECISIONS = ("approve", "edit", "reject", "respond")
FILE_TOOLS = ("delete", "edit_file", "execute", "glob", "grep", "ls", "read_file", "write_file")

# The names of the tools that each of the libraries' own brings.
_BUILT_IN = {
    **dict.fromkeys(
        [
            f"{_PACKAGE}.{name}Middleware"
            for name in (
                *("ContextEditing", "LLMToolSelector", "ModelCallLimit", "ModelFallback"),
                *("ModelRetry", "PII", "Summarization", "ToolCallLimit", "ToolRetry"),
                *("ModelRefusal", "ModelRouter", "ToolError"),
            )
        ],
        (),
    ),
    f"{_PACKAGE}.TodoListMiddleware": ("write_todos",),
    f"{_PACKAGE}.FilesystemFileSearchMiddleware": ("glob_search", "grep_search"),
    f"{_PACKAGE}.LLMToolEmulator": (),
    **{
        f"deepagents{path}.{name}Middleware": tools
        for name, module, tools in (
            ("Filesystem", "filesystem", FILE_TOOLS),
            ("Memory", "memory", ()),
            ("SubAgent", "subagents", ("task",)),
        )
        for path in ("", ".middleware", f".middleware.{module}")
    },
}
DEEP_AGENT_TOOLS = (*FILE_TOOLS, "task", "write_todos")


class Gate(NamedTuple):
    place: Place
    tool: str
    decisions: tuple[str, ...] | None
    is_written_here: bool


class AsksPerCall(NamedTuple):
    """A gate may pause for each call apart, and then takes one decision rather than a list."""

    place: Place


class PolicyGiven(NamedTuple):
    place: Place
    policy: Value


class Layer(Model):
    """What one middleware adds to an agent."""

    def __init__(self, name: str, at: Site) -> None:
        self.name = name
        self.at = at
        self.gates: Sequence[Gate] = ()
        self.policy: Value = None
        """The `interrupt_on` that the gates come from."""
        self.options: Mapping[str, Value] = {}
        """What one of the libraries' own was given."""
        self.tools: Value = ()
        self.built_in_tools: Sequence[str] = ()
        self.subagents: Sequence[Dict] = ()
        self.hooks: list[Value] = []
        self.tool_wrappers: list[Value] = []
        self.model_wrappers: list[Value] = []
        self.state_schema: Value = None
        self.updating_hooks: list[Value] = []
        """Those of `hooks` that return an update of the state, as nodes do."""
        self.after_model: list[Value] = []
        """Those of `hooks` that see the model's reply before any tool is run."""
        self.has_defaults = False
        """It hands middleware or gates down to its subagents."""

    def add(self, hook: str, function: Value) -> None:
        (self.tool_wrappers if hook == _TOOL_WRAPPER else self.hooks).append(function)
        if hook in _UPDATING_HOOKS:
            self.updating_hooks.append(function)
        if hook == "wrap_model_call":
            self.model_wrappers.append(function)
        if hook == "after_model":
            self.after_model.append(function)

    @property
    def may_choose_tools(self) -> bool:
        """It wraps the calls of the model, and so may offer it only some of the tools."""
        return bool(self.model_wrappers)

    def may_pause(self, vm: Interpreter) -> bool:
        """By code of the project's own."""
        functions = map(closure_of, (*self.hooks, *self.tool_wrappers))
        return any(each and each.reaches(vm) for each in functions)


def layer_of(vm: Interpreter, value: Value, at: Site) -> Layer | None:
    """None if it is not known."""
    if not isinstance(value, Instance) or value.cls.has_unknown_base:
        return value if isinstance(value, Layer) else None
    layer = Layer(value.cls.name, at)
    if isinstance(inherited := value.slots.get("<gates>"), Layer):
        layer.gates, layer.policy = inherited.gates, inherited.policy
    layer.tools = vm.attribute(value, "tools", at) if value.has("tools") else ()
    for hook in (*_HOOKS, _TOOL_WRAPPER):
        for name in filter(lambda each: closure_of(value.cls.lookup(each)), (hook, f"a{hook}")):
            layer.add(hook, vm.attribute(value, name, at))
    if value.has("state_schema"):
        layer.state_schema = vm.attribute(value, "state_schema", at)
    return layer


def gate_layer(vm: Interpreter, call: Call, interrupt_on: Value) -> Layer:
    at = call.sites.get("interrupt_on", call.at)
    layer, place = Layer("HumanInTheLoopMiddleware", at), unconditional_place(vm, at)
    layer.policy = interrupt_on
    if call.named.get("interrupt_mode", call.more_named or "batched") != "batched":
        vm.events.append(AsksPerCall(place))
    if interrupt_on is not None:
        vm.events.append(PolicyGiven(place, interrupt_on))
    policies = [each for each in alternatives(interrupt_on) if isinstance(each, Dict)]
    layer.gates = [
        Gate(place, name, _decisions(vm, how, at), bool(policy.at and policy.at.file is at.file))
        for policy in policies
        for name, how in policy.slots.items()
        if isinstance(name, str) and how is not False and how is not None
    ]
    return layer


def named_in(policy: Value) -> frozenset[str] | None:
    """The tools that an `interrupt_on` names, to gate them or not. None if there may be more."""
    given = [each for each in alternatives(policy) if each is not None]
    keys = [key for each in given for key in (each.slots if isinstance(each, Dict) else [None])]
    names = frozenset(key for key in keys if isinstance(key, str))
    return names if names.issuperset(keys) else None


def _decisions(vm: Interpreter, how: Value, at: Site) -> tuple[str, ...] | None:
    if how is True:
        return _ALL_DECISIONS
    allowed = how.slots.get("allowed_decisions", MISSING) if isinstance(how, Dict) else MISSING
    names = [] if allowed is MISSING else vm.iterate(allowed, at)
    known = tuple(name for name in names if isinstance(name, str))
    return known if known and len(known) == len(names) else None


def _do_nothing(vm: Interpreter, call: Call, /, *given: Value, **named: Value) -> None:
    return None


class _AgentMiddleware(Base):
    __slots__ = ()
    members: ClassVar[Mapping[str, Value]] = {"__init__": Native("__init__", _do_nothing)}


def _init_gates(
    vm: Interpreter, call: Call, owner: Value, /, interrupt_on: Value = None, **options: Value
) -> None:
    if isinstance(owner, Instance):
        vm.heap.write(owner, "<gates>", gate_layer(vm, call, interrupt_on))


class _HumanInTheLoop(Base):
    __slots__ = ()
    members: ClassVar[Mapping[str, Value]] = {"__init__": Native("__init__", _init_gates)}

    def call(self, vm: Interpreter, call: Call) -> Value:
        return vm.call(Native("HumanInTheLoopMiddleware", _gate), call)


def _gate(vm: Interpreter, call: Call, interrupt_on: Value, **options: Value) -> Layer:
    return gate_layer(vm, call, interrupt_on)


def _built_in(name: str, tools: Sequence[str]) -> Native:
    def make(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Layer:
        layer = Layer(name.rpartition(".")[2], call.at)
        layer.built_in_tools = tools
        layer.has_defaults = any(each.startswith("default_") for each in options)

        layer.options = options
        subagents, _ = listed(vm, options.get("subagents"), call.at)
        layer.subagents = [each for each in possible_items(subagents) if isinstance(each, Dict)]
        return layer

    return Native(name, make)


def _decorator(hook: str) -> Native:
    def decorate(vm: Interpreter, call: Call, func: Value = None, **options: Value) -> Value:
        if func is None:
            return Partial(native, call)
        layer = Layer(hook, call.at)
        layer.tools, layer.state_schema = options.get("tools"), options.get("state_schema")
        layer.add(hook, func)
        return layer

    native = Native(hook, decorate)
    return native


def _as_dict(vm: Interpreter, call: Call, /, *given: Value, **named: Value) -> Value:
    made = vm.call(vm.external("builtins.dict", call.at), call)
    return Dict(made.slots, at=call.at) if isinstance(made, Dict) else made


TABLE.update({name: _built_in(name, tools) for name, tools in _BUILT_IN.items()})
for _module in (_PACKAGE, f"{_PACKAGE}.types"):
    TABLE[f"{_module}.AgentMiddleware"] = _AgentMiddleware()
    for _hook in (*_HOOKS, "dynamic_prompt", _TOOL_WRAPPER):
        TABLE[f"{_module}.{_hook}"] = _decorator(_hook)
for _module in (_PACKAGE, f"{_PACKAGE}.human_in_the_loop"):
    TABLE[f"{_module}.HumanInTheLoopMiddleware"] = _HumanInTheLoop()
    TABLE.handles(f"{_module}.InterruptOnConfig")(_as_dict)
for _name in ("ApproveDecision", "EditDecision", "RejectDecision", "RespondDecision"):
    TABLE.handles(f"{_PACKAGE}.human_in_the_loop.{_name}")(_as_dict)
for _module in ("deepagents", "deepagents.middleware", "deepagents.middleware.subagents"):
    TABLE.handles(f"{_module}.CompiledSubAgent", f"{_module}.SubAgent")(_as_dict)
