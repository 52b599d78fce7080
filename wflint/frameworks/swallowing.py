"""Finds what stops a pause, raised as an exception, from getting out as it is."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wflint.evaluate.exceptions import caught_by
from wflint.evaluate.faults import Fault, Place
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Enclosure, Interpreter
from wflint.evaluate.library.standard import ManagerFactory
from wflint.evaluate.native import Native
from wflint.evaluate.paths import Jump, Landing
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import External, Object, Unknown, Value
from wflint.frameworks.concurrency import Together
from wflint.frameworks.pausing import Pause, alternatives, fault_with_witness
from wflint.source import syntax
from wflint.source.file import Site

# An unknown call with such a name may be what lets the pause out.
_MAY_RAISE = re.compile(r"raise|rethrow|bubble|propagate|interrupt", re.IGNORECASE)
_RAISES_A_VARIABLE = re.compile(r"\braise\s+[a-z_][\w.\[\]]*\s*(#|\n|$|from)")


class PauseError(Object):
    """The exception that a framework pauses with, by the last names of its classes."""

    __slots__ = ("lineage",)

    def __init__(self, *lineage: str) -> None:
        self.lineage = lineage

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "with_traceback":
            return Native(name, lambda vm, call, traceback: self)
        return super().attribute(vm, name, at)

    def is_raised_by(self, value: Value) -> bool:
        """Whether raising `value` still pauses: it is this one, or a new one of its class."""
        is_own_class = isinstance(value, External) and value.name.endswith(f".{self.lineage[0]}")
        return value is self or is_own_class

    def is_instance(self, kind: Value) -> bool | None:
        if isinstance(kind, External):
            return kind.name.rpartition(".")[2] in self.lineage
        return (
            None if type(kind).truth is not Object.truth or not isinstance(kind, Object) else False
        )

    def is_caught_by(self, classes: Sequence[Value]) -> bool | None:
        answers = [self.is_instance(kind) for kind in classes]
        return True if True in answers else None if None in answers else False


class _Stop(NamedTuple):
    at: Site
    culprit: str
    label: str


def swallowed(vm: Interpreter, code: str, framework: str, error: PauseError) -> Iterator[Fault]:
    """One fault for each handler, `finally`, suppression or collector that stops a pause."""
    verdicts: dict[Site, _Stop | bool] = {}
    for pause in vm.noted(Pause):
        for enclosure in reversed(pause.enclosures) if pause.framework == framework else ():
            if _is_in_a_test(enclosure, pause) or _only_makes_it(vm, enclosure, pause):
                continue
            at = enclosure.node.at
            if at not in verdicts:
                verdicts[at] = _judge(vm, enclosure, error)
            if isinstance(stop := verdicts[at], _Stop):
                depth = enclosure.call_depth
                place = pause.place._replace(at=stop.at, callers=pause.place.callers[:depth])
                yield _fault(code, stop, place, pause, depth)
            if stop is not True:
                break
    for together in vm.noted(Together):
        pauses = [
            each for member in together.members for each in member.events if isinstance(each, Pause)
        ]
        stop_there = _judge_collector(vm, together)
        if stop_there and pauses and pauses[0].framework == framework:
            yield _fault(code, stop_there, together.place, pauses[0], len(together.place.callers))


def _fault(code: str, stop: _Stop, place: Place, pause: Pause, depth: int) -> Fault:
    message = f"{stop.culprit} stops a pause from getting out, so nobody is asked"
    return fault_with_witness(code, message, place, stop.label, pause, depth)


def _is_in_a_test(enclosure: Enclosure, pause: Pause) -> bool:
    """A test that calls a node itself has no run to pause."""
    function = enclosure.scope.function
    return (
        function is not None
        and function.name.startswith("test_")
        and pause.place.callers[:1] == (function.at,)
    )


def _only_makes_it(vm: Interpreter, enclosure: Enclosure, pause: Pause) -> bool:
    """A block that ends by making a coroutine or a generator is over before that runs."""
    last = enclosure.node.body[-1] if enclosure.node.body else None
    made = last.value if isinstance(last, syntax.Assign | syntax.Jump) else None
    call = made.links[-1] if isinstance(made, syntax.Chain) else None
    return (
        isinstance(call, syntax.Call)
        and call.callee_at in pause.place.callers
        and any(
            each.name == call.callee_at.text and (each.is_async or each.is_generator)
            for each in vm.entered
        )
    )


def _around_the_yield(manager: Value) -> tuple[syntax.Try, Scope] | None:
    """In a manager made by `@contextmanager`: the `try` that the block's exception reaches."""
    match manager:
        case Unknown(holds=[ManagerFactory(function=Closure() as function), *_]):
            for statement in function.node.body:
                if isinstance(statement, syntax.Try) and any(
                    isinstance(each, syntax.Yield) for each in statement.body
                ):
                    return statement, Scope(function.home.enclosing, function.node)
    return None


def _judge(vm: Interpreter, enclosure: Enclosure, error: PauseError) -> _Stop | bool:
    """True if the pause passes on its way out; False if what becomes of it is not known."""
    node, scope, manager, _ = enclosure
    if isinstance(node, syntax.With) and error.is_caught_by(getattr(manager, "swallows", ())):
        is_test = "suppress" not in node.at.text
        return (
            False if is_test else _Stop(node.at, f"`{node.at.excerpt()}`", "suppresses the pause")
        )
    node, scope = _around_the_yield(manager) or (node, scope)
    if not isinstance(node, syntax.Try):
        return True
    for statement in node.cleanup:
        if isinstance(statement, syntax.Jump) and statement.kind != "raise":
            return _Stop(statement.at, f"`{statement.kind}` in `finally`", "discards the pause")
    for handler in node.handlers:
        with vm.hosted():
            catches = error.is_caught_by(caught_by(vm, handler, scope))
        if catches is not False:
            return bool(catches) and _judge_handler(vm, handler, scope, error)
    return True


def _judge_handler(
    vm: Interpreter, handler: syntax.Handler, scope: Scope, error: PauseError
) -> _Stop | bool:
    raised: list[Value] = []

    def run() -> bool:
        """Returns whether the handler keeps the pause in a variable."""
        landing = Landing(vm.paths, "raise")
        vm.paths.landings.append(landing)
        if handler.name:
            vm.assign(scope, handler.name, error)
        try:
            vm.execute(handler.body, scope)
        except Jump as jump:
            raised.extend([jump.value] if jump.kind == "raise" else [])
        raised.extend(exit.value for exit in landing.exits)
        kept = [value for name, value in scope.slots.items() if name != handler.name]
        return any(error in getattr(value, "items", (value,)) for value in kept)

    events = len(vm.events)
    with vm.hosted():
        vm.exception_in_hand = error
        is_kept = vm.try_out(run) is True
    del vm.events[events:]
    if any(error.is_raised_by(each) for value in raised for each in alternatives(value)):
        return True
    if raised and handler.at.text.startswith("except*"):  # It may take the pause from the group.
        return False
    if any(map(_MAY_RAISE.search, _called_for_effect(handler.body))):
        return False
    if is_kept and scope.function and _RAISES_A_VARIABLE.search(scope.function.source):
        return False
    label = "catches the pause and raises something else" if raised else "catches the pause"
    return _Stop(handler.at, f"`{handler.at.excerpt()}`", label)


def _called_for_effect(block: syntax.Block) -> Iterator[str]:
    for statement in block:
        if isinstance(statement, syntax.If):
            yield from _called_for_effect((*statement.then, *statement.otherwise))
        elif isinstance(statement, syntax.Chain) and isinstance(statement.links[-1], syntax.Call):
            yield statement.links[-1].callee_at.text


def _raises_a_result(vm: Interpreter, source: str) -> bool:
    """Whether a function, or a helper that it calls, raises something that it was handed."""
    called = set(re.findall(r"(\w+)\(", source))
    helpers = {each.source for each in vm.entered if each.name in called}
    return any(map(_RAISES_A_VARIABLE.search, (source, *helpers)))


def _judge_collector(vm: Interpreter, together: Together) -> _Stop | None:
    at = together.place.at
    if together.exceptions == "collected" and not _raises_a_result(vm, together.source):
        return _Stop(at, "`return_exceptions=True`", "turns the pause into a result")
    if together.exceptions == "grouped" and not re.search(
        r"except\s*\*|ExceptionGroup", together.source
    ):
        return _Stop(at, "a `TaskGroup`", "wraps the pause in an ExceptionGroup")
    return None
