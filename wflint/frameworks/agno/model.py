"""What Agno's constructors make, and the events that its facts are made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Native
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.composing import Configured
from wflint.frameworks.pausing import Pause, note_pause, unconditional_place
from wflint.source.file import Site

FRAMEWORK = "agno"

_RUNS = ("run", "arun", "print_response", "aprint_response")


class Gate(NamedTuple):
    """An option, such as `requires_confirmation`, that makes a step or a tool wait for a person."""

    option: str
    pause: Pause


@dataclass(eq=False)
class Component(Configured):
    """A workflow, a container, a step, an agent or a team. `kind` is the name of its class."""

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
    assigned: Cell = field(default_factory=Cell, init=False)

    @property
    def known_name(self) -> str:
        name = self.assigned.slots.get("name", self.name)
        return name if isinstance(name, str) else ""

    @property
    def known_children(self) -> list["Component"]:
        return [child for child in self.children if isinstance(child, Component)]

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _RUNS and self.kind in ("Agent", "Team", "Workflow"):
            return Method(Native(name, _run), self)
        if name == "steps":
            vm.events.append(Opened(unconditional_place(vm, at), self))
        if name == "name":
            return self.assigned.slots.get(name, self.name)
        return super().attribute(vm, name, at)


class Made(NamedTuple):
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


def _run(
    vm: Interpreter, call: Call, component: Component, /, *given: Value, **options: Value
) -> Value:
    vm.risks += 1
    if component.pause is None or not vm.is_hosted:
        return vm.unknown(call.whole, "is the result of a run")
    pause, result = note_pause(vm, call.at, FRAMEWORK, component.pause), Source("run", call.whole)
    vm.events.append(Ran(pause.place, pause, result))
    return vm.tracked(result, "is the result of a run")


def through(at: Site, inner: Pause) -> Pause:
    """A pause with one more link in its witness: the place that holds what pauses."""
    return Pause(inner.place._replace(at=at, callers=()), FRAMEWORK, (), inner)


def own_components(vm: Interpreter) -> list[Component]:
    return [component for place, component in vm.noted(Made) if vm.is_own(place)]
