"""Tries executors and tools as Agno would call them, and notes the state that they assign."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.frameworks.agno.model import Component
from wflint.frameworks.pausing import Trial, try_function
from wflint.source.file import Site


class Assigned(NamedTuple):
    """A key of the session state gets a value on every way through an executor."""

    place: Place
    key: str
    value: Value
    builds_on_earlier: bool


class _Read(NamedTuple):
    place: Place
    key: Value


class _State(Dict):
    __slots__ = ("earlier",)

    def __init__(self, earlier: Unknown) -> None:
        super().__init__()
        self.earlier = earlier

    def put(self, vm: Interpreter, key: Hashable, value: Value) -> None:
        place = vm.place(self.earlier.at)
        if isinstance(key, str) and not any(place.circumstances) and value is not MISSING:
            is_earlier = isinstance(value, Unknown) and value.why == self.earlier.why
            vm.events.append(Assigned(place, key, value, is_earlier))
        super().put(vm, key, value)

    def note_read(self, vm: Interpreter, key: Value, at: Site) -> None:
        vm.events.append(_Read(vm.branch_place(at), key))

    def truth(self, vm: Interpreter, at: Site) -> bool:
        return True  # Agno keeps the ids of the run there.


class _RunContext(Model):
    __slots__ = ("state",)

    def __init__(self, state: _State) -> None:
        self.state = state

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.state if name == "session_state" else vm.unknown(at, "is given by Agno")


def trial_of(vm: Interpreter, function: Value, at: Site) -> Trial:
    state = _State(vm.unknown(at, "may find anything in the session state"))
    state.loosen(vm, state.earlier)
    return try_function(vm, function, at, run_context=_RunContext(state), session_state=state)


def assignments(vm: Interpreter, step: Component) -> Iterable[Assigned]:
    """The last for each key."""
    last: dict[str, Assigned] = {}
    read_first: set[str] = set()
    for event in trial_of(vm, step.function, step.place.at).events:
        if isinstance(event, _Read) and isinstance(event.key, str) and event.key not in last:
            read_first.add(event.key)
        elif isinstance(event, Assigned):
            builds_on_earlier = event.builds_on_earlier or event.key in read_first
            last[event.key] = event._replace(builds_on_earlier=builds_on_earlier)
    return last.values()
