"""What Agno's constructors make, and the events that its facts are made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Table
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source
from wflint.evaluate.values import NO_FORKS, Forks, Unknown, Value
from wflint.frameworks.composing import Configured
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.pausing import Pause, unconditional_place
from wflint.source.file import Site

FRAMEWORK = "agno"

RUNNABLE = ("Agent", "Team", "Workflow")


class Gate(NamedTuple):
    """An option, such as `requires_confirmation`, that makes a step or a tool wait for a person."""

    option: str
    pause: Pause
    fields: tuple[str, ...] = ()
    """The names of the values that it asks a person for."""
    message: Value = None


@dataclass(eq=False)
class Component(Configured):
    """A workflow, a container, a step, an agent or a team. `kind` is the name of its class."""

    methods: ClassVar[Table] = Table()

    kind: str
    name: Value
    place: Place
    gates: Sequence[Gate] = ()
    """Its own, which only the workflow that is run looks for, among its own steps."""
    children: Sequence["Component | Unknown"] = ()
    function: Value = None
    size: int = 1
    levels: int = 1
    pause: Pause | None = None
    """One that a run of it returns, or hands to what holds it."""
    options: Mapping[str, Value] = field(default_factory=dict)
    more_options: Unknown | None = None
    """Set if a `**` may bring any option."""
    tools: Sequence[Value] = ()
    """Those of an agent; those of a team, with its members; or the agent of a step."""
    messages: MemoryStore | None = None
    """Stands for the session that it keeps to if no run names one."""
    conditions: Forks = NO_FORKS
    assigned: Cell = field(default_factory=Cell, init=False)

    @property
    def known_name(self) -> str:
        name = self.assigned.slots.get("name", self.name)
        return name if isinstance(name, str) else ""

    @property
    def known_children(self) -> list["Component"]:
        return [child for child in self.children if isinstance(child, Component)]

    def held(self) -> list["Component"]:
        """Its steps, its members, or its agent."""
        return [each for each in (*self.children, *self.tools) if isinstance(each, Component)]

    def option(self, name: str) -> Value:
        return self.assigned.slots.get(name, self.options.get(name, self.more_options))

    def parts(self) -> Iterable[Value]:
        return (self.option("db"),)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in self.methods and self.kind in RUNNABLE:
            return Method(self.methods[name], self)
        if name == "steps":
            vm.events.append(Opened(unconditional_place(vm, at), self))
        if name == "name":
            return self.assigned.slots.get(name, self.name)
        return super().attribute(vm, name, at)


class Made(NamedTuple):
    place: Place
    component: Component


class AgentBuilt(NamedTuple):
    """An agent or a team."""

    place: Place
    component: Component


class Opened(NamedTuple):
    """The `steps` of a component are read."""

    place: Place
    component: Component


class Hosted(NamedTuple):
    """A function that Agno will call inside a run: an executor or a tool."""

    place: Place
    function: Value


class Ran(NamedTuple):
    """A hosted function runs something that may return a pause."""

    place: Place
    pause: Pause
    result: Source


def through(at: Site, inner: Pause) -> Pause:
    """A pause with one more link in its witness: the place that holds what pauses."""
    return Pause(inner.place._replace(at=at, callers=()), FRAMEWORK, (), inner)


def own_components(vm: Interpreter) -> list[Component]:
    return [component for place, component in vm.noted(Made) if vm.is_own(place)]


def own_agents(vm: Interpreter) -> list[Component]:
    return [component for place, component in vm.noted(AgentBuilt) if vm.is_own(place)]


def outermost_agents(vm: Interpreter) -> list[Component]:
    """Those that no team or step of the evaluated file holds."""
    agents = own_agents(vm)
    steps = (step for each in own_components(vm) for step in each.known_children)
    held = {id(each) for holder in (*agents, *steps) for each in holder.tools}
    return [each for each in agents if id(each) not in held]
