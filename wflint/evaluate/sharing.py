"""How the work of an evaluation is shared among the calls that it follows.

A *detour* is a call of a function that reaches no workflow. A call is *far* if it is made by
another file's function, which that file checks in full.
"""

import contextlib
from collections.abc import Iterator

from wflint.evaluate.effort import Detours
from wflint.evaluate.interpreter import Interpreter
from wflint.source import syntax

_NEARNESS = 4
"""A detour in the evaluated file itself may take this many times as much."""


@contextlib.contextmanager
def share_for(vm: Interpreter, function: syntax.Function, *, is_detour: bool) -> Iterator[None]:
    """Narrows the budget while a function is run, and counts what that took."""
    budget, effort, spent = vm.budget, vm.effort, vm.budget.spent
    is_near = function.at.file is vm.entry_site.file
    is_far = is_a_far_detour(vm, function) if is_detour else _is_far(vm)
    begins_a_detour = is_detour and not budget.is_in_a_detour
    is_a_step = vm.is_hosted and not vm.stack.frames
    effort.calls_elsewhere[vm.is_hosted] += not is_near
    scale = effort.allowance.scale_of_a_step if is_a_step else _NEARNESS if is_near else 1
    limits = budget.share(is_detour=is_detour, is_far=is_far, scale=scale)
    if goes_far := not (is_near or is_detour or is_far) and _must_share(vm):
        budget.go_far(is_late=effort.is_past_its_far_calls())
    try:
        yield
    finally:
        budget.restore(limits)
        if goes_far:
            effort.in_far_calls += budget.spent - spent
        if begins_a_detour and (kind := _kind_of_detour(vm, function)):
            effort.in_detours[kind] += budget.spent - spent


def is_a_far_detour(vm: Interpreter, function: syntax.Function) -> bool:
    """Or is treated as one, since those before it have taken enough."""
    if vm.is_frugal and not vm.runs_own_code:
        return True
    kind = _kind_of_detour(vm, function)
    return (kind is not None and vm.effort.is_past_its_detours(kind)) or _is_far(vm)


def runs_a_whole_application(vm: Interpreter) -> bool:
    """As a script's one call may, which began before there was cause to be frugal."""
    is_long = vm.budget.spent > vm.effort.allowance.for_a_function
    return is_long and not vm.stack.root.function and vm.is_frugal and _is_far(vm)


def _kind_of_detour(vm: Interpreter, function: syntax.Function) -> Detours | None:
    """None if only the root's own budget limits it."""
    if not vm.stack.root.function:
        return None
    if function.at.file is vm.entry_site.file:
        return None if vm.is_hosted else "own"
    return "of steps" if vm.is_hosted else "elsewhere"


def _is_far(vm: Interpreter) -> bool:
    functions = () if vm.is_hosted else (each.function for each in vm.stack.frames)
    far = (each for each in functions if each.at.file is not vm.entry_site.file)
    return any(each.name in vm.program.reaching(str(each.at.file.path)) for each in far)


def _must_share(vm: Interpreter) -> bool:
    """Steps and start-up functions have budgets of their own, and so at first has a module."""
    root = vm.stack.root
    return not (root.is_hosted or root.depth) and (root.function is not None or vm.is_frugal)
