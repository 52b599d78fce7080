"""Tries executors and tools as Agno would call them, and notes the state that they assign."""

import re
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


class _State(Dict):
    __slots__ = ("earlier",)

    def __init__(self, earlier: Unknown) -> None:
        super().__init__()
        self.earlier = earlier

    def put(self, vm: Interpreter, key: Hashable, value: Value) -> None:
        place = vm.place(self.earlier.at)
        builds_on_earlier = isinstance(value, Unknown) and value.why == self.earlier.why
        is_certain = not any(place.circumstances)
        if isinstance(key, str) and is_certain and value is not MISSING and not builds_on_earlier:
            vm.events.append(Assigned(place, key, value))
        super().put(vm, key, value)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        is_harmless = name == "setdefault"
        return self.earlier.derive(name) if is_harmless else super().attribute(vm, name, at)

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
    """The last for each key, leaving out those that may add to what another step has put there."""
    trial = trial_of(vm, step.function, step.place.at)
    last = {event.key: event for event in trial.events if isinstance(event, Assigned)}
    return [event for key, event in last.items() if not trial.mentions(_reading(key))]


def _reading(key: str) -> str:
    literal = rf"[\"']{re.escape(key)}[\"']"
    return rf"\.(get|pop)\(\s*{literal}|{literal} (not )?in |\[{literal}\](?!\s*=[^=])"
