"""Building agents and their tools."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Gap, Unknown, Value
from wflint.frameworks.adk.model import Built, Kind, Tool, Unit, Wrapped
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

TABLE = Table()

_UNIT = "<adk>"
_RUNS_ITS_OWN_WAY = ("run_async", "_run_async_impl", "_run_impl")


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
    if isinstance(value, Unknown):
        return Unit("unknown", unconditional_place(vm, at), {"reason": value.reason}, {})
    function = value.function if isinstance(value, Tool) else value
    name = vm.attribute(function, "__name__", at)
    return Unit("node", unconditional_place(vm, at), {"name": name}, {}, function=function)


def built(vm: Interpreter, unit: Unit) -> Unit:
    """Notes a unit, inside the fan-out that `parallel_worker` asks for."""
    if settled(vm, unit.options.get("parallel_worker")) is True:
        unit = Unit("foreach", unit.place, unit.options, unit.sites, (unit,))
    vm.events.append(Built(unit.place, unit))
    return unit


def _listed(vm: Interpreter, values: Value, at: Site) -> Iterator[Value]:
    for value in () if values is None else vm.iterate(settled(vm, values), at):
        yield settled(vm, value)
        if isinstance(value, Gap):
            yield from _made_by_a_loop(value)


def _made_by_a_loop(gap: Gap) -> list[Unit]:
    """A gap may hold alternatives, so only what each round of a loop put there counts."""
    units = list(dict.fromkeys(_held_by(gap)))
    # A condition on the item differs from round to round, and may hold for one item alone.
    rounds = Counter((unit.place, unit.conditions) for unit in units)
    return [unit for unit in units if rounds[unit.place, unit.conditions] > 1]


def _held_by(gap: Gap, depth: int = 4) -> Iterator[Unit]:
    for value in gap.holds:
        if isinstance(value, Unit):
            yield value
        elif isinstance(value, Gap) and depth:
            yield from _held_by(value, depth - 1)


def _agent(vm: Interpreter, call: Call, kind: Kind) -> Unit:
    options = {**call.named, "output_key": settled(vm, call.named.get("output_key"))}
    children = _listed(vm, options.get("sub_agents"), call.at)
    if options["output_key"] is not None or options.get("tools") is not None:
        vm.carried_over += 1  # A second round shows that a loop makes more than one.
    assumptions, passed = vm.paths.circumstances()
    unit = Unit(
        kind,
        unconditional_place(vm, call.at),
        options,
        call.sites,
        children=[as_unit(vm, child, call.at) for child in children],
        tools=list(_listed(vm, options.get("tools"), call.at)),
        conditions=frozenset([*passed, *(each.test for each in assumptions)]),
    )
    return built(vm, unit)


def _initialise(vm: Interpreter, call: Call, instance: Instance, /, **options: Value) -> None:
    cls = instance.cls
    for name, value in options.items():
        vm.heap.write(instance, name, value)
    if any(name in each.slots for each in cls.own_classes() for name in _RUNS_ITS_OWN_WAY):
        unit = as_unit(vm, vm.unknown(call.whole, "is an agent that runs in its own way"), call.at)
    else:
        kind = next(each.kind for each in cls.ancestors if isinstance(each, _AgentClass))
        unit = _agent(vm, call, kind)
    vm.heap.write(instance, _UNIT, unit)


class _AgentClass(Base):
    __slots__ = ("kind",)

    members: ClassVar[Mapping[str, Value]] = {"__init__": Native("__init__", _initialise)}

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def call(self, vm: Interpreter, call: Call) -> Value:
        return _agent(vm, call, self.kind)


def _in_tools(module: str, name: str) -> tuple[str, str]:
    return f"google.adk.tools.{name}", f"google.adk.tools.{module}.{name}"


def _confirmation_place(vm: Interpreter, call: Call) -> Place:
    return unconditional_place(vm, call.sites.get("require_confirmation", call.at))


@TABLE.handles(*_in_tools("function_tool", "FunctionTool"))
def _function_tool(
    vm: Interpreter, call: Call, func: Value, require_confirmation: Value = False, **options: Value
) -> Tool:
    return Tool(_confirmation_place(vm, call), func, settled(vm, require_confirmation))


@TABLE.handles(
    *(
        name
        for module in ("mcp_tool", "mcp_tool.mcp_toolset")
        for spelling in ("McpToolset", "MCPToolset")
        for name in _in_tools(module, spelling)
    )
)
def _toolset(
    vm: Interpreter, call: Call, *, require_confirmation: Value = False, **options: Value
) -> Tool:
    return Tool(_confirmation_place(vm, call), None, settled(vm, require_confirmation))


@TABLE.handles(*_in_tools("long_running_tool", "LongRunningFunctionTool"))
def _long_running_tool(vm: Interpreter, call: Call, func: Value, **options: Value) -> Tool:
    return Tool(unconditional_place(vm, call.at), func, is_long_running=True)


@TABLE.handles(*_in_tools("agent_tool", "AgentTool"))
def _agent_tool(vm: Interpreter, call: Call, agent: Value, *rest: Value, **options: Value) -> Tool:
    place = unconditional_place(vm, call.at)
    vm.events.append(Wrapped(place, as_unit(vm, agent, call.at)))
    return Tool(place, None)


_CLASSES: tuple[tuple[str, str, Kind], ...] = (
    ("llm_agent", "Agent", "agent"),
    ("llm_agent", "LlmAgent", "agent"),
    ("loop_agent", "LoopAgent", "loop"),
    ("parallel_agent", "ParallelAgent", "parallel"),
    ("sequential_agent", "SequentialAgent", "sequence"),
)
for _module, _name, _kind in _CLASSES:
    TABLE[f"google.adk.agents.{_name}"] = _AgentClass(_kind)
    TABLE[f"google.adk.agents.{_module}.{_name}"] = TABLE[f"google.adk.agents.{_name}"]
TABLE["google.adk.Agent"] = TABLE["google.adk.agents.Agent"]
