"""Runs the functions that fill long-lived state, as a start-up would have."""

import contextlib
from collections.abc import Iterable, Iterator

from wflint.evaluate.blind import blind_call, call_blind
from wflint.evaluate.classes import Class, Instance
from wflint.evaluate.functions import Closure, definitions, entering
from wflint.evaluate.heap import Era, no_later_than
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.modules import is_set_by_an_import, module_at
from wflint.evaluate.native import Method
from wflint.evaluate.paths import Jump
from wflint.evaluate.postponed import define_function, run_for_effect
from wflint.evaluate.program import Definition
from wflint.evaluate.state import Root
from wflint.evaluate.values import MISSING, Value
from wflint.source.file import Unreadable

MAX_WRITERS = 4
MAX_CALLERS_UP = 2
MAX_DEPTH = 3
_MAX_SIZE_OF_A_WRITERS_FILE = 200_000
CHANGED_EARLIER = "may be changed by an earlier call"


def run_writers(
    vm: Interpreter, writers: Iterable[Definition], stored: str, level: int = 0, setter: str = ""
) -> None:
    if not may_start_up(vm, level):
        return
    for path, name in list(writers)[:MAX_WRITERS]:
        for closure in closures_of(vm, path, name, stored, setter):
            # A function that stores what it is given is no use without its callers.
            users = vm.program.users(name) if closure.parameters and name != "__init__" else ()
            callers = [each for each in users if each != (path, name)]
            start_up(vm, closure, None)
            if level < MAX_CALLERS_UP and not closure.node.is_generator:
                run_writers(vm, callers, stored, level + 1, setter=name)


def may_start_up(vm: Interpreter, level: int) -> bool:
    """One start-up function leads to the next, so that they would run a whole application."""
    root = vm.stack.root
    if not vm.is_frugal:
        return root.depth < MAX_DEPTH
    is_first = not (root.depth or root.is_hosted) and level < MAX_CALLERS_UP
    return is_first and vm.effort.allowance.starts_up_when_frugal


def closures_of(
    vm: Interpreter, path: str, name: str, stored: str, setter: str = ""
) -> Iterator[Closure]:
    """A definition's function, and then those that it defines for a host to start up with."""
    module = module_at(vm, path)
    scope = module.scope or (None if _is_too_large(vm, path) else module.load(vm))
    if scope:
        define_function(vm, scope, name)
    if scope and not name:
        run_for_effect(vm, scope)
    known = definitions(vm, scope) if scope else []
    for outer in [each for each in known if each.node.name == name and not each.home.function]:
        yield outer
        inner = {each.node.at: each for each in known[::-1] if each.home.function is outer.node}
        for closure in inner.values():
            usage = closure.node.usage
            is_a_manager = closure.node.is_generator and closure.decorated is not None
            stores = stored in usage.assigned_attributes | usage.rebound or setter in usage.read
            # A handler that a factory defines may fill a registry of the module's.
            may_fill = stored in usage.read and stored in outer.home.slots and closure.decorators
            if is_a_manager or stores or (may_fill and closure.reaches(vm)):
                yield closure


def only_writer_beside(vm: Interpreter, attribute: str) -> list[Closure]:
    """The one function of the reader's file that sets it. The index knows none that sets data."""
    module = vm.scope and vm.scope.module
    if not module or attribute not in module.source.usage.assigned_attributes:
        return []
    if is_set_by_an_import(vm, module.source, attribute):  # Then this one may only set a default.
        return []
    define_function(vm, module, "dispatch")
    functions = {each.node.at: each for each in definitions(vm, module)}.values()
    writers = [each for each in functions if attribute in each.node.usage.assigned_attributes]
    innermost = [e for e in writers if not any(one.home.function is e.node for one in writers)]
    return innermost if len(innermost) == 1 else []


def _is_too_large(vm: Interpreter, path: str) -> bool:
    """To run for each file that only may read something of it."""
    try:
        return vm.program.parsed(path).size > _MAX_SIZE_OF_A_WRITERS_FILE
    except Unreadable:
        return False


def start_up(vm: Interpreter, function: Closure, receiver: Instance | Class | None) -> Value:
    is_running = any(frame.function is function.node for frame in vm.stack.frames)
    return MISSING if is_running else run_for_good(vm, function, receiver)


def run_for_good(vm: Interpreter, function: Closure, receiver: Instance | Class | None) -> Value:
    """Runs a function up to its first `yield`, and allows for it not to have run."""
    key, at = (run_for_good, function, receiver), function.node.at
    if key not in vm.memo and vm.budget.start_ups.admit():
        vm.memo[key] = MISSING
        root = Root(at, function, depth=vm.stack.root.depth + 1)
        start_ups = vm.budget.start_ups
        with no_later_than(Era.START_UP), vm.afresh(root), entering(vm, function):
            vm.budget.start_ups = start_ups
            mark = vm.heap.mark()
            with contextlib.suppress(Jump):
                if receiver is None:
                    vm.memo[key] = call_blind(vm, function)
                else:
                    method = Method(function, receiver)
                    vm.call(method, blind_call(vm, method, at))
            vm.heap.blur(mark, vm.unknown(at, CHANGED_EARLIER).as_lost())
    value: Value = vm.memo.get(key, MISSING)
    return value
