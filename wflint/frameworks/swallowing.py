"""Finds what a pause, raised as an exception, meets on its way out."""

import contextlib
import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.asides import aside
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import List
from wflint.evaluate.exceptions import caught_by
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.library.built_ins import ClassOf
from wflint.evaluate.managers import Swallower, unwritten_block
from wflint.evaluate.native import Native
from wflint.evaluate.paths import Jump, Landing
from wflint.evaluate.places import Enclosure, Place
from wflint.evaluate.scopes import Scope
from wflint.evaluate.state import Root
from wflint.evaluate.values import MISSING, External, Object, Unknown, Value, alternatives
from wflint.evaluate.wording import where
from wflint.facts.pauses import Catcher, Caught, Outcome
from wflint.frameworks.concurrency import Together
from wflint.frameworks.pausing import Pause
from wflint.source import syntax
from wflint.source.file import Site

# A function from outside with such a name may be what lets the pause out.
_MAY_RAISE = re.compile(r"raise|rethrow|bubble|propagate|interrupt", re.IGNORECASE)
_EXITS = ("__exit__", "__aexit__")
_GROUPS = ("builtins.BaseExceptionGroup", "builtins.ExceptionGroup")


class PauseError(Model):
    """The exception that a framework pauses with, by the last names of its classes."""

    __slots__ = ("lineage", "may_be_raised")

    def __init__(self, *lineage: str) -> None:
        self.lineage = lineage
        self.may_be_raised = False

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "with_traceback":
            return Native(name, lambda vm, call, traceback: self)
        return super().attribute(vm, name, at)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.may_be_raised |= _may_raise(cause.qualified_name)
        return ()

    def is_raised_by(self, value: Value) -> bool:
        """Whether raising `value` still pauses: it is this one, or a new one of its class."""
        is_own_class = isinstance(value, External) and value.name.endswith(f".{self.lineage[0]}")
        return value is self or is_own_class

    def is_instance(self, kind: Value) -> bool | None:
        if isinstance(kind, External):
            return kind.name.rpartition(".")[2] in self.lineage
        return False if isinstance(kind, Model) and not isinstance(kind, Unknown) else None

    def is_caught_by(self, classes: Sequence[Value]) -> bool | None:
        answers = [self.is_instance(kind) for kind in classes]
        return True if True in answers else None if None in answers else False


@dataclasses.dataclass(frozen=True, eq=False)
class Recovery(Object):
    """A library's retry or fallback, which stands around a call as a `try` would."""

    at: Site
    catcher: Catcher
    on: Sequence[Value]
    unless: Sequence[Value] = ()

    def takes(self, error: PauseError) -> bool:
        return bool(error.is_caught_by(self.on)) and error.is_caught_by(self.unless) is False

    def around(self, vm: Interpreter) -> contextlib.AbstractContextManager[None]:
        return vm.inside(*unwritten_block(vm, self.at), self)


class _Meeting(NamedTuple):
    at: Site
    catcher: Catcher
    outcome: Outcome


def catches(vm: Interpreter, framework: str, *lineage: str) -> Iterator[Caught]:
    """`lineage` names the classes of the framework's pause, its own first."""
    meetings: dict[tuple[Site, Scope, tuple[str, ...]], _Meeting | None] = {}
    for pause in vm.noted(Pause):
        if pause.framework != framework or not vm.is_own(pause.place):
            continue
        for enclosure in reversed(pause.enclosures):
            if _is_in_a_test(enclosure, pause) or _only_makes_it(enclosure, pause):
                continue
            key = enclosure.node.at, enclosure.scope, pause.lineage
            if key not in meetings:
                meetings[key] = _meet(vm, enclosure, PauseError(*pause.lineage or lineage))
            if meeting := meetings[key]:
                if _is_raised_anew(vm, pause, enclosure):
                    meeting = meeting._replace(outcome="unknown")
                yield _caught(vm, meeting, pause, enclosure.call_depth)
                if meeting.outcome != "passed on":
                    break
    for together in vm.noted(Together):
        events = (each for member in together.members for each in member.events)
        pauses = [each for each in events if isinstance(each, Pause)]
        if pauses and pauses[0].framework == framework and (meeting := _collect(vm, together)):
            yield _caught(vm, meeting, pauses[0], len(together.place.callers))


def is_stopped(vm: Interpreter, pause: Pause) -> bool:
    """Whether something on its way out may keep a pause that has its own `lineage` in."""
    meetings = (_meet(vm, each, PauseError(*pause.lineage)) for each in pause.enclosures)
    return any(each and each.outcome != "passed on" for each in meetings)


def recovered(
    vm: Interpreter, place: Place, recovery: Recovery, pause: Pause, *lineage: str
) -> Iterator[Caught]:
    """For a recovery that a framework itself puts around what pauses."""
    if recovery.takes(PauseError(*lineage)):
        at, catcher = where(vm, place), recovery.catcher
        yield Caught(
            at, pause.framework, catcher, recovery.at.excerpt(), "dropped", pause.as_witness(1)
        )


def _caught(vm: Interpreter, meeting: _Meeting, pause: Pause, depth: int) -> Caught:
    place = pause.place._replace(at=meeting.at, callers=pause.place.callers[:depth])
    return Caught(
        where(vm, place),
        pause.framework,
        meeting.catcher,
        meeting.at.excerpt(),
        meeting.outcome,
        pause.as_witness(depth),
        error=next(iter(pause.lineage), ""),
    )


def _is_raised_anew(vm: Interpreter, pause: Pause, enclosure: Enclosure) -> bool:
    """A function that names a pause's class may gather several pauses, and then raise one."""
    function, depth = enclosure.scope.function, enclosure.call_depth
    if not (pause.lineage and function and pause.lineage[0] in function.usage.read):
        return False
    return any(
        later.lineage == pause.lineage
        and later.place.callers == pause.place.callers[:depth]
        and later.place.at.start > enclosure.node.at.start
        and not any(each.node is enclosure.node for each in later.enclosures)
        for later in vm.noted(Pause)
    )


def _is_in_a_test(enclosure: Enclosure, pause: Pause) -> bool:
    """A test that calls a node itself has no run to pause. Test runners go by this prefix."""
    function = enclosure.scope.function
    return (
        function is not None
        and function.name.startswith("test")
        and pause.place.callers[:1] == (function.at,)
    )


def _only_makes_it(enclosure: Enclosure, pause: Pause) -> bool:
    """A block that ends by making a coroutine or a generator is over before that runs."""
    body = () if isinstance(enclosure.node, syntax.Comprehension) else enclosure.node.body
    last = body[-1] if body else None
    made = last.value if isinstance(last, syntax.Assign | syntax.Jump) else None
    call = made.links[-1] if isinstance(made, syntax.Chain) else None
    return isinstance(call, syntax.Call) and any(
        frame.at == call.callee_at and (frame.function.is_async or frame.function.is_generator)
        for frame in pause.frames
    )


def _meet(vm: Interpreter, enclosure: Enclosure, error: PauseError) -> _Meeting | None:
    """None if the enclosure has nothing to do with the pause."""
    node, scope, manager, *_ = enclosure
    if isinstance(manager, Recovery):
        return _Meeting(manager.at, manager.catcher, "dropped") if manager.takes(error) else None
    if isinstance(manager, Swallower) and error.is_caught_by(manager.swallows):
        return _Meeting(node.at, "suppression", "unknown" if manager.is_a_test else "dropped")
    if isinstance(manager, Instance) and _is_suppressed(vm, manager, error, node.at):
        return _Meeting(node.at, "suppression", "dropped")
    if not isinstance(node, syntax.Try):
        return None
    for statement in node.cleanup:
        if isinstance(statement, syntax.Jump) and statement.kind != "raise":
            return _Meeting(statement.at, "finally", "dropped")
    for handler in node.handlers:
        with vm.afresh(Root(handler.at, is_hosted=True)):
            is_caught = error.is_caught_by(caught_by(vm, handler, scope))
        if is_caught is not False:
            outcome = _handle(vm, handler, scope, error) if is_caught else "unknown"
            return _Meeting(handler.at, "handler", outcome)
    return None


@contextlib.contextmanager
def _trial(vm: Interpreter, at: Site) -> Iterator[Landing]:
    """For trying what meets a pause. It gives what is raised on some ways."""
    with aside(vm, at):
        landing = Landing(vm.paths, "raise")
        vm.paths.landings.append(landing)
        yield landing


def _is_suppressed(vm: Interpreter, manager: Instance, error: PauseError, at: Site) -> bool:
    """Whether the project's own context manager surely returns True on its way out."""
    name = next((each for each in _EXITS if manager.cls.lookup(each) is not MISSING), None)
    if name is None:
        return False
    # Of its traceback, only that it is there is known.
    call = Call(at, at, (ClassOf(error), error, Model()))
    with _trial(vm, at) as landing:
        returned = vm.try_out(lambda: awaited(vm.call(vm.attribute(manager, name, at), call)))
    return returned is True and not landing.exits and not error.may_be_raised


def _handle(vm: Interpreter, handler: syntax.Handler, scope: Scope, error: PauseError) -> Outcome:
    raised: list[Value] = []

    def run() -> bool:
        """Returns whether the handler keeps the pause in a variable."""
        if handler.name:
            vm.assign(scope, handler.name, error)
        try:
            vm.execute(handler.body, scope)
        except Jump as jump:
            raised.extend([jump.value] if jump.kind == "raise" else [])
        kept = [value for name, value in scope.slots.items() if name != handler.name]
        return any(
            error in (value.items if isinstance(value, List) else alternatives(value))
            for value in kept
        )

    with _trial(vm, handler.at) as landing:
        vm.stack.exception_in_hand = error
        is_kept = vm.try_out(run) is True
    raised += (exit.value for exit in landing.exits)
    if any(error.is_raised_by(each) for value in raised for each in alternatives(value)):
        return "passed on"
    if (
        error.may_be_raised
        or (raised and handler.is_group)  # It may take the pause from the group.
        or (is_kept and scope.function and _raises_a_variable(scope.function.body))
    ):
        return "unknown"
    return "replaced" if raised else "dropped"


def _raises_a_variable(block: Sequence[syntax.Statement]) -> bool:
    for statement in block:
        if isinstance(statement, syntax.Jump) and statement.kind == "raise":
            value = statement.value
            is_call = isinstance(value, syntax.Chain) and isinstance(value.links[-1], syntax.Call)
            if value is not None and not is_call:
                return True
        elif isinstance(statement, syntax.If):
            if _raises_a_variable((*statement.then, *statement.otherwise)):
                return True
        elif isinstance(statement, syntax.For | syntax.While | syntax.Try | syntax.With):
            otherwise = () if isinstance(statement, syntax.With) else statement.otherwise
            if _raises_a_variable((*statement.body, *otherwise)):
                return True
    return False


def _collect(vm: Interpreter, together: Together) -> _Meeting | None:
    at = together.place.at
    if together.collected:
        may_be_raised = any(
            use.kind == "raised" or (use.kind == "passed" and _may_raise(str(use.detail)))
            for use in together.collected.uses
        )
        return _Meeting(at, "collector", "unknown" if may_be_raised else "dropped")
    if together.is_grouped:
        is_opened = any(_opens_groups(vm, each) for each in together.enclosures)
        return _Meeting(at, "group", "unknown" if is_opened else "replaced")
    return None


def _opens_groups(vm: Interpreter, enclosure: Enclosure) -> bool:
    handlers = enclosure.node.handlers if isinstance(enclosure.node, syntax.Try) else ()
    return any(
        handler.is_group
        or any(
            isinstance(each, External) and each.name in _GROUPS
            for each in caught_by(vm, handler, enclosure.scope)
        )
        for handler in handlers
    )


def _may_raise(name: str) -> bool:
    return _MAY_RAISE.search(name.rpartition(".")[2]) is not None
