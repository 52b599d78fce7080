"""LangChain's agents, and deep agents."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Value, alternatives, possible_items
from wflint.frameworks.actions import note_asking
from wflint.frameworks.langgraph.middleware import DEEP_AGENT_TOOLS, Layer, gate_layer, layer_of
from wflint.frameworks.langgraph.model import FRAMEWORK, Hosted, Runnable, listed
from wflint.frameworks.langgraph.tools import ToolNode, host_wrappers, tool_node
from wflint.frameworks.pausing import Pause, note_pause, try_function, unconditional_place
from wflint.source.file import Site

TABLE = Table()

_BRING_OTHER_TOOLS = frozenset({"graph_id", "middleware", "response_format", "runnable"})


class ProfileChanged(NamedTuple):
    """Deep agents may be made without their built-in subagent."""

    place: Place


class BeforeTools(NamedTuple):
    """A hook is run between the model's calls of tools and the tools themselves."""

    place: Place
    hook: Value


class Agent(Runnable):
    def __init__(
        self, vm: Interpreter, call: Call, tools: Value, layers: Sequence[Layer], is_complete: bool
    ) -> None:
        super().__init__(vm, call, call.named.get("checkpointer"))
        self.given_tools = tools
        self.are_layers_known = is_complete and not call.more_named
        self.has_permissions = call.named.get("permissions") is not None
        self.state_schemas = [
            call.named.get("state_schema"),
            *(each.state_schema for each in layers),
        ]
        nodes = [tool_node(vm, call, each) for each in (tools, *(layer.tools for layer in layers))]
        is_complete &= all(each.is_complete for each in nodes) and not call.more_named
        # An output schema is offered to the model as a tool.
        is_complete &= call.named.get("response_format") is None
        known = [tool for each in nodes for tool in each.tools]
        self.tools = ToolNode(self.place, known, "tools", is_complete)
        self.tools.given = [tool for each in nodes for tool in each.given]
        self.given_subagents = tuple(listed(vm, call.named.get("subagents"), call.at)[0])
        self.middleware = tuple(listed(vm, call.named.get("middleware"), call.at)[0])
        self.has_one_tool_node = call.named.get("version") == "v1"
        """Else each call of a tool has a node of its own."""
        self.layers = layers
        self.gates = [gate for layer in layers for gate in layer.gates]
        self.built_in_tools = [name for layer in layers for name in layer.built_in_tools]
        self.subagents = [each for layer in layers for each in layer.subagents]
        """As they were given."""
        self.inherited: Layer | None = None
        """The gates that a deep agent hands down to its subagents."""
        hooks = [hook for layer in layers for hook in layer.hooks]
        hooks += [call.named.get("pre_model_hook"), call.named.get("post_model_hook")]
        self.hooks = [hook for hook in hooks if (own := closure_of(hook)) and own.reaches(vm)]
        vm.events += [Hosted(self.place, hook) for hook in self.hooks]
        last = [call.named.get("post_model_hook"), *(e for one in layers for e in one.after_model)]
        if known:
            vm.events += [BeforeTools(self.place, hook) for hook in last if hook in self.hooks]
        wrappers = [wrapper for layer in layers for wrapper in layer.tool_wrappers]
        self.tools.wrappers += (each for node in nodes for each in node.wrappers)
        self.tool_wrappers = host_wrappers(vm, self.tools, wrappers, call.at, self.built_in_tools)
        _nest(vm, [layer.model_wrappers for layer in layers], self.place)
        _nest(vm, [layer.tool_wrappers for layer in layers], self.place)
        for spec in self.subagents:
            tool_node(vm, call, spec.slots.get("tools"))

    def own_pauses(self, vm: Interpreter) -> Iterator[Pause]:
        for gate in self.gates[:1]:
            yield Pause(gate.place._replace(callers=()), FRAMEWORK, ())
        yield from self.tools.pauses(vm)
        for hook in self.hooks:
            yield from try_function(vm, hook, self.place.at).pauses
        yield from (pause for _, pause in self.pausing_subagents(vm))

    def pausing_subagents(self, vm: Interpreter) -> list[tuple[str, Pause]]:
        found = []
        for spec in self.subagents:
            name = spec.slots.get("name")
            if pauses := self._pauses_of_subagent(vm, spec):
                found.append((name if isinstance(name, str) else "?", pauses[0]))
        return found

    def _pauses_of_subagent(self, vm: Interpreter, spec: Dict) -> Sequence[Pause]:
        if "runnable" in spec.slots:
            options = alternatives(spec.slots["runnable"])
            return [p for each in options if isinstance(each, Runnable) for p in each.pauses(vm)]
        call = Call(self.place.at, self.place.at)
        tools = tool_node(vm, call, spec.slots.get("tools", self.tools))
        own = spec.slots.get("interrupt_on")
        layer = gate_layer(vm, call, own) if "interrupt_on" in spec.slots else self.inherited
        names = [*(tool.name for tool in tools.tools), *DEEP_AGENT_TOOLS]
        gates = [gate for gate in (layer.gates if layer else ()) if gate.tool in names]
        gated = [Pause(gate.place._replace(callers=()), FRAMEWORK, ()) for gate in gates]
        return [*gated, *tools.pauses(vm)]


def layers_of(vm: Interpreter, middleware: Value, at: Site) -> tuple[list[Layer], bool]:
    """Those that are known, and whether there can be no others."""
    items, is_complete = listed(vm, middleware, at)
    layers = [layer_of(vm, each, at) for each in possible_items(items)]
    return [each for each in layers if each], is_complete and None not in layers


def _nest(vm: Interpreter, layers: Sequence[Sequence[Value]], place: Place) -> None:
    """A wrapper's `handler` runs those of the later layers, so their pauses come out of it."""
    at = place.at

    def handler(vm: Interpreter, call: Call, inner: Value, request: Value) -> Value:
        # Under a condition, this may be the way only for requests that do not pause.
        is_for_all = not vm.paths.assumptions
        for pause in try_function(vm, inner, at).pauses[:1] if is_for_all else ():
            note_asking(vm, note_pause(vm, call.at, FRAMEWORK, pause))
        vm.risks += 1
        return vm.unknown(call.whole, "is the result of the next middleware")

    for position, wrappers in enumerate(layers):
        later = (each for layer in layers[position + 1 :] for each in layer)
        inner = next((one for one in later if (own := closure_of(one)) and own.reaches(vm)), None)
        if inner is not None:
            given = Partial(Native("handler", handler), Call(at, at, (inner,)))
            arguments = Call(at, at, (vm.unknown(at, "is a request"), given))
            vm.events += [Hosted(place, Partial(each, arguments)) for each in wrappers]


@TABLE.handles(
    "langchain.agents.create_agent",
    "langchain.agents.factory.create_agent",
    "langgraph.prebuilt.create_react_agent",
    "langgraph.prebuilt.chat_agent_executor.create_react_agent",
)
def _agent(
    vm: Interpreter, call: Call, model: Value = None, tools: Value = None, **options: Value
) -> Agent:
    return Agent(vm, call, tools, *layers_of(vm, options.get("middleware"), call.at))


@TABLE.handles("deepagents.create_deep_agent", "deepagents.graph.create_deep_agent")
def _deep_agent(
    vm: Interpreter, call: Call, model: Value = None, tools: Value = None, **options: Value
) -> Agent:
    layers, is_complete = layers_of(vm, options.get("middleware"), call.at)
    own = gate_layer(vm, call, options.get("interrupt_on"))
    own.built_in_tools = DEEP_AGENT_TOOLS
    subagents, are_all_listed = listed(vm, options.get("subagents"), call.at)
    own.subagents = [each for each in possible_items(subagents) if isinstance(each, Dict)]
    # The policy is handed down, so it may name a tool that only a subagent has.
    are_known = are_all_listed and all(_has_known_tools(vm, call, each) for each in subagents)
    agent = Agent(vm, call, tools, [*layers, own], is_complete and are_known)
    agent.inherited, agent.are_layers_known = own, is_complete and not call.more_named
    return agent


def _has_known_tools(vm: Interpreter, call: Call, spec: Value) -> bool:
    """Whether it is a declared subagent whose tools are all functions of the project's."""
    if not isinstance(spec, Dict) or spec.others or spec.slots.keys() & _BRING_OTHER_TOOLS:
        return False
    node = tool_node(vm, call, spec.slots.get("tools"))
    return node.is_complete and all(closure_of(each.function) for each in node.tools)


@TABLE.handles(
    *(
        f"deepagents{module}.GeneralPurposeSubagentProfile"
        for module in ("", ".profiles", ".profiles.harness", ".profiles.harness.harness_profiles")
    )
)
def _profile(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    if options.get("enabled", True) is not True:
        vm.events.append(ProfileChanged(unconditional_place(vm, call.at)))
    return vm.unknown(call.whole, "is a profile")
