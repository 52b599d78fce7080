"""What Agno's constructors make, and the events that its rules read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native
from wflint.evaluate.places import Place
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.pausing import Pause, note_pause
from wflint.source.file import Site

FRAMEWORK = "agno"
SEEN_ON = "agno 3.1.10"

_RUNS = ("run", "arun", "print_response", "aprint_response")


class Gate(NamedTuple):
    """An option, such as `requires_confirmation`, that makes a step or a tool wait for a person."""

    option: str
    pause: Pause


@dataclass(eq=False)
class Component(Model):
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
    is_taken_apart: bool = False
    """Its `steps` were read, perhaps to be run without it."""

    @property
    def parts(self) -> list["Component"]:
        return [child for child in self.children if isinstance(child, Component)]

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _RUNS and self.kind in ("Agent", "Team", "Workflow"):
            return Method(Native(name, _run), self)
        self.is_taken_apart |= name == "steps"
        return self.name if name == "name" else super().attribute(vm, name, at)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        if name == "name":
            self.name = vm.unknown(at, "is renamed")
        super().assign(vm, name, value, at)


class Made(NamedTuple):
    place: Place
    component: Component


class Hosted(NamedTuple):
    """A function that Agno will call inside a run: an executor or a tool."""

    place: Place
    function: Value


class PausedRun(Model):
    """What a run that may have paused returns."""

    __slots__ = ("is_handed_on", "pause")

    def __init__(self, pause: Pause) -> None:
        self.pause = pause
        self.is_handed_on = False
        """To code that the linter cannot read, which may deal with the pause."""

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.unknown(at, "is part of a run's result")

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.is_handed_on |= not cause.at.text.startswith(("print(", "str(", "StepOutput("))
        return ()


class Ran(NamedTuple):
    place: Place
    result: PausedRun


def _run(
    vm: Interpreter, call: Call, component: Component, /, *given: Value, **options: Value
) -> Value:
    vm.risks += 1
    if component.pause is None or not vm.is_hosted:
        return vm.unknown(call.whole, "is the result of a run")
    result = PausedRun(note_pause(vm, call.at, FRAMEWORK, component.pause))
    vm.events.append(Ran(result.pause.place, result))
    return result


def through(at: Site, inner: Pause) -> Pause:
    """A pause with one more link in its witness: the place that holds what pauses."""
    return Pause(inner.place._replace(at=at, callers=()), FRAMEWORK, (), inner)


def is_own(vm: Interpreter, place: Place) -> bool:
    """Whether the checked file has a hand in it. Anything else is its own file's concern."""
    return any(site.file is vm.entry_site.file for site in (place.at, *place.callers))


def own_components(vm: Interpreter) -> list[Component]:
    return [component for place, component in vm.noted(Made) if is_own(vm, place)]
