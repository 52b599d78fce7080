"""The one "may pause" analysis, for every framework.

A framework's handler calls `note_pause` where its pause is raised. Since calls are inlined, that
happens across helpers, methods and files, and the call stack is the witness.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from wflint.evaluate.blind import blind_call
from wflint.evaluate.classes import Instance
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Event, Interpreter
from wflint.evaluate.paths import Action, Circumstances
from wflint.evaluate.places import Enclosure, Frame, Place
from wflint.evaluate.reachable import note_kept
from wflint.evaluate.state import Return, Root
from wflint.evaluate.values import MISSING, Object, Value
from wflint.facts.pauses import Witness
from wflint.findings import Related
from wflint.source import syntax
from wflint.source.file import Site


class Pause(NamedTuple):
    place: Place
    framework: str
    enclosures: tuple[Enclosure, ...]
    inner: "Pause | None" = None
    """If this runs something that pauses, such as a subgraph: where that does."""
    frames: tuple[Frame, ...] = ()
    lineage: tuple[str, ...] = ()
    """The classes of the exception, if the framework has no single one. Its own is first."""

    def as_witness(self, skip: int = 0) -> Witness:
        """The calls from the `skip`th on that lead to the pause."""
        calls = (Related(site.location(), label) for site, label in self.witness(skip))
        return Witness(tuple(calls), self.chain(skip))

    def witness(self, skip: int = 0) -> tuple[tuple[Site, str], ...]:
        """The calls from the `skip`th on that lead to the pause, as related locations."""
        calls = tuple((site, "calls what pauses") for site in self.place.callers[skip:])
        if self.inner:
            return (*calls, (self.place.at, "runs what pauses"), *self.inner.witness(1))
        return (*calls, (self.place.at, "pauses here"))

    def chain(self, skip: int = 0) -> str:
        """The witness as a note."""
        return "pauses through: " + " -> ".join(site.excerpt(30) for site, _ in self.witness(skip))


class Trial(NamedTuple):
    """What happens when a framework calls one of the user's functions."""

    returned: Value = MISSING
    events: Sequence[Event] = ()
    functions: Sequence[syntax.Function] = ()
    """All that it ran."""
    history: Sequence[Moment] = ()
    """All that happened on any way through it, in order."""
    returns: Sequence[Return] = ()

    @property
    def pauses(self) -> list[Pause]:
        return [event for event in self.events if isinstance(event, Pause)]


def note_pause(
    vm: Interpreter,
    at: Site,
    framework: str,
    inner: Pause | None = None,
    lineage: tuple[str, ...] = (),
) -> Pause:
    place = unconditional_place(vm, at)
    pause = Pause(place, framework, tuple(vm.enclosures), inner, tuple(vm.stack.frames), lineage)
    vm.events.append(pause)
    vm.carried_over += 1  # In a loop over unknown items, a second round pauses again.
    return pause


def try_function(vm: Interpreter, function: Value, at: Site, **given: Value) -> Trial:
    """Calls `function` as a framework would: with `given`, and else unknown arguments.

    `at` is where the function was handed to the framework. The events also stay in `vm.events`.
    """

    def call() -> Value:
        is_instance = isinstance(function, Instance)
        callee = vm.attribute(function, "__call__", at) if is_instance else function
        return vm.call(callee, blind_call(vm, callee, at, **given))

    return try_hosted(vm, function, at, call, tuple(given))


def try_hosted(
    vm: Interpreter, function: Value, at: Site, call: Action, variant: Hashable = None
) -> Trial:
    """As `try_function`, with a `call` of one's own. It is made once for each `variant`."""
    if not isinstance(function, Object):
        return Trial()
    key = Trial, id(function), variant
    if key not in vm.memo:
        vm.memo[key] = function, Trial()  # What reaches itself again adds nothing new.
        events = len(vm.events)
        with vm.afresh(Root(at, function, is_hosted=True)):
            returned = vm.try_out(lambda: _to_its_end(vm, call))
            history, stack = vm.paths.history.moments, vm.stack
        own = [event for event in vm.events[events:] if event.place.callers[:1] == (at,)]
        vm.memo[key] = function, Trial(returned, own, stack.called, history, stack.returns)
    trial: Trial = vm.memo[key][1]
    return trial


def _to_its_end(vm: Interpreter, call: Action) -> Value:
    returned = call()
    note_kept(vm, returned)
    return returned


def trials(vm: Interpreter) -> list[Trial]:
    """All that have been made."""
    return [kept[1] for key, kept in vm.memo.items() if isinstance(key, tuple) and key[0] is Trial]


def unconditional_place(vm: Interpreter, at: Site) -> Place:
    """For a fault in how code is put together, which is one under whatever condition it runs."""
    return Place(at, vm.callers, Circumstances())
