"""Building agents."""

from collections import ChainMap
from collections.abc import Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.adk.model import Built, Kind, Tool, Unit
from wflint.frameworks.composing import conditions_here, with_rounds
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

TABLE = Table()
METHODS = Table()
"""Those that an instance of the project's own class of agents inherits."""

_UNIT = "<adk>"
_BODY = "_run_async_impl"
_RUNS_ITS_OWN_WAY = ("run_async", "_run_impl")
_KINDS: dict[str, Kind] = {
    "Agent": "agent",
    "LlmAgent": "agent",
    "LoopAgent": "loop",
    "ParallelAgent": "parallel",
    "SequentialAgent": "sequence",
}


def settled(vm: Interpreter, value: Value) -> Value:
    """A value that the shape hangs on, so that a condition behind it is worth a replay."""
    if isinstance(value, Unknown):
        value = vm.paths.known.refine(value)
    if isinstance(value, Unknown) and value.is_conditional:
        vm.demand(value)
    return value


def as_unit(vm: Interpreter, value: Value, at: Site) -> Unit:
    value = settled(vm, value)
    if isinstance(value, Instance):
        value = value.slots.get(_UNIT, value)
    if isinstance(value, Unit):
        return value
    place = unconditional_place(vm, at)
    if isinstance(value, Unknown) and not closure_of(value):
        return Unit("unknown", place, {}, {}, unknown=value)
    if isinstance(value, Tool):
        options = {"require_confirmation": value.confirmation, "rerun_on_resume": True}
        sites, function = {"require_confirmation": value.place.at}, value.function
    else:
        options, sites, function = {}, {}, value
    options["name"] = vm.attribute(function, "__name__", at)
    return Unit("node", place, options, sites, function=function)


def built(vm: Interpreter, unit: Unit) -> Unit:
    """Notes a unit, inside the fan-out that `parallel_worker` asks for."""
    if settled(vm, unit.options.get("parallel_worker")) is True:
        unit = Unit("foreach", unit.place, unit.options, unit.sites, (unit,))
    vm.events.append(Built(unit.place, unit))
    return unit


def listed(vm: Interpreter, values: Value, at: Site) -> list[Value]:
    items = () if values is None else vm.iterate(settled(vm, values), at)
    return list(with_rounds(settled(vm, each) for each in items))


def _agent(vm: Interpreter, call: Call, kind: Kind) -> Unit:
    options = {**call.named, "output_key": settled(vm, call.named.get("output_key"))}
    if call.more_named:
        options.setdefault("rerun_on_resume", call.more_named)
    children = listed(vm, options.get("sub_agents"), call.at)
    vm.carried_over += 1  # A second round shows that a loop makes more than one.
    unit = Unit(
        kind,
        unconditional_place(vm, call.at),
        options,
        call.sites,
        children=[as_unit(vm, child, call.at) for child in children],
        tools=listed(vm, options.get("tools"), call.at),
        conditions=conditions_here(vm),
    )
    return built(vm, unit)


def _initialise(vm: Interpreter, call: Call, instance: Instance, /, **options: Value) -> None:
    cls = instance.cls
    for name, value in options.items():
        vm.heap.write(instance, name, value)
    own = {name for each in cls.own_classes() for name in each.slots}
    kind = next(each.kind for each in cls.ancestors if isinstance(each, _AgentClass))
    if _BODY in own and own.isdisjoint(_RUNS_ITS_OWN_WAY):
        place, body = unconditional_place(vm, call.at), vm.attribute(instance, _BODY, call.at)
        if "rerun_on_resume" in own or call.more_named:
            options.setdefault("rerun_on_resume", vm.unknown(call.at, "is set by its class"))
        unit = built(vm, Unit("custom", place, options, call.sites, function=body))
    elif kind == "custom" or not own.isdisjoint(_RUNS_ITS_OWN_WAY):
        unit = as_unit(vm, vm.unknown(call.whole, "is an agent that runs in its own way"), call.at)
    else:
        unit = _agent(vm, call, kind)
    vm.heap.write(instance, _UNIT, unit)


def _find(vm: Interpreter, call: Call, agent: Instance, /, name: Value) -> Value:
    children = listed(vm, agent.slots.get("sub_agents"), call.at)
    named = (each for each in children if as_unit(vm, each, call.at).option("name") == name)
    found = next(named, None) if isinstance(name, str) else None
    return found or vm.unknown(call.whole, "is an agent that is looked up by name")


@Unit.methods.handles("clone")
def _clone(vm: Interpreter, call: Call, unit: Unit, /, update: Value = None) -> Value:
    changes = update.slots if isinstance(update, Dict) and not update.others else None
    if unit.kind not in _KINDS.values() or (changes is None and update is not None):
        return vm.unknown(call.whole, "is a copy with changes that are not known")
    named = {name: value for name, value in (changes or {}).items() if isinstance(name, str)}
    options = {**unit.options, **unit.assigned.slots, **named}
    sites = {**unit.sites, **dict.fromkeys(named, call.sites.get("update", call.at))}
    return _agent(vm, Call(call.at, call.whole, (), options, sites=sites), unit.kind)


class _AgentClass(Base):
    __slots__ = ("kind",)

    members: ClassVar[Mapping[str, Value]] = ChainMap(
        {"__init__": Native("__init__", _initialise)},
        dict.fromkeys(("find_agent", "find_sub_agent"), Native("find_agent", _find)),
        METHODS,
    )

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def call(self, vm: Interpreter, call: Call) -> Value:
        return _agent(vm, call, self.kind)


for _name, _kind in {**_KINDS, "BaseAgent": "custom"}.items():
    _module = "llm" if _kind == "agent" else _name.removesuffix("Agent").lower()
    TABLE[f"google.adk.agents.{_name}"] = _AgentClass(_kind)
    TABLE[f"google.adk.agents.{_module}_agent.{_name}"] = TABLE[f"google.adk.agents.{_name}"]
TABLE["google.adk.Agent"] = TABLE["google.adk.agents.Agent"]
