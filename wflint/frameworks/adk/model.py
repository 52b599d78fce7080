"""What ADK code builds: agents and nodes, their tools, and the requests that pause them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.places import Place
from wflint.evaluate.values import NO_FORKS, Forks, Unknown, Value
from wflint.frameworks.pausing import Pause
from wflint.source.file import Site

FRAMEWORK = "adk"
SEEN_ON = "google-adk 2.17.1"

# Each use of an agent counts, so a few lines can make a huge tree. What lies past these is unknown.
MAX_LEVELS = 50
MAX_NODES = 10_000

Kind: TypeAlias = Literal[
    "agent", "sequence", "parallel", "loop", "graph", "foreach", "node", "unknown"
]


class Link(NamedTuple):
    """An edge of a `Workflow`, by the positions of its children. None is START."""

    source: int | None
    target: int
    route: Value = None


@dataclass(frozen=True, eq=False)
class Unit(Model):
    """An agent or a node: anything that ADK can run."""

    kind: Kind
    place: Place
    options: dict[str, Value]
    sites: Mapping[str, Site]
    children: Sequence["Unit"] = ()
    tools: Sequence[Value] = ()
    function: Value = None
    links: Sequence[Link] = ()
    is_complete: bool = True
    """False if it has edges that are not known."""
    conditions: Forks = NO_FORKS
    """Those that it was made under."""

    @property
    def name(self) -> str:
        name = self.options.get("name")
        return name if isinstance(name, str) else "?"

    def site_of(self, option: str) -> Site:
        return self.sites.get(option, self.place.at)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        value = self.options.get(name)
        return value if isinstance(value, str) else super().attribute(vm, name, at)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        """Runners change nothing in it, but an assignment to one of its options does."""
        if (name := cause.at.text.rpartition(".")[2]) in self.options:
            self.options[name] = cause
        return ()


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
    own = [
        unit
        for place, unit in vm.noted(Built)
        if any(site.file is vm.entry_site.file for site in (place.at, *place.callers))
    ]
    inner = set(with_descendants(*(child for unit in own for child in unit.children)))
    return [unit for unit in own if unit not in inner]


def reached_from(outer: Place, place: Place) -> Place:
    """`place`, with a way to it from a file that only puts it in `outer`."""
    return place._replace(callers=(*outer.callers, outer.at, *place.callers))
