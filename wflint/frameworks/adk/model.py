"""What ADK code builds: agents and nodes, their tools, and the requests that pause them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.places import Place
from wflint.evaluate.values import NO_FORKS, Forks, Value
from wflint.frameworks.composing import Configured
from wflint.frameworks.pausing import Pause
from wflint.source.file import Site

FRAMEWORK = "adk"

Kind: TypeAlias = Literal[
    "agent", "sequence", "parallel", "loop", "graph", "foreach", "node", "unknown"
]


class Link(NamedTuple):
    """An edge of a `Workflow`, by the positions of its children. None is START."""

    source: int | None
    target: int
    route: Value = None


@dataclass(frozen=True, eq=False)
class Unit(Configured):
    """An agent or a node: anything that ADK can run."""

    kind: Kind
    place: Place
    options: Mapping[str, Value]
    sites: Mapping[str, Site]
    children: Sequence["Unit"] = ()
    tools: Sequence[Value] = ()
    function: Value = None
    links: Sequence[Link] = ()
    is_complete: bool = True
    """False if it has edges that are not known."""
    conditions: Forks = NO_FORKS
    """Those that it was made under."""
    assigned: Cell = field(default_factory=Cell, init=False)

    @property
    def name(self) -> str:
        name = self.option("name")
        return name if isinstance(name, str) else "?"

    def option(self, name: str) -> Value:
        return self.assigned.slots.get(name, self.options.get(name))

    def site_of(self, option: str) -> Site:
        return self.sites.get(option, self.place.at)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        value = self.option(name)
        return value if isinstance(value, str) else super().attribute(vm, name, at)


@dataclass(frozen=True, eq=False)
class Tool(Model):
    place: Place
    function: Value
    confirmation: Value = False
    is_long_running: bool = False


class Request(NamedTuple):
    """A pause as an agent or node makes it: an event, which no handler can catch."""

    place: Place
    pause: Pause
    interrupt_id: Value = None


class Built(NamedTuple):
    place: Place
    unit: Unit


class Wrapped(NamedTuple):
    """An `AgentTool`."""

    place: Place
    unit: Unit


class Ran(NamedTuple):
    """A call of `run_node`."""

    place: Place
    unit: Unit


def with_descendants(*roots: Unit) -> Iterator[Unit]:
    """Each once, parents first."""
    pending, seen = list(reversed(roots)), set()
    while pending:
        unit = pending.pop()
        if unit not in seen:
            seen.add(unit)
            yield unit
            pending += reversed(unit.children)


def own_units(vm: Interpreter) -> list[Unit]:
    """The outermost that the checked file has a hand in. Any other is its own file's concern."""
    own = [unit for place, unit in vm.noted(Built) if vm.is_own(place)]
    inner = set(with_descendants(*(child for unit in own for child in unit.children)))
    return [unit for unit in own if unit not in inner]
