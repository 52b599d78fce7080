"""Runs a file's roots: its own body, then each function that reaches a workflow."""

import functools
import itertools
from collections.abc import Container

from wflint.evaluate.blind import blind_call, call_blind, callbacks, closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Closure, awaited, definitions, entered
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.modules import module_at
from wflint.evaluate.native import Method
from wflint.evaluate.paths import Action
from wflint.evaluate.reachable import contents, note_kept
from wflint.evaluate.registries import open_registries
from wflint.evaluate.scopes import Scope
from wflint.evaluate.state import Root
from wflint.evaluate.values import Choice, External, Gap, Value
from wflint.source.file import Site

_FIXTURES_THAT_PATCH = frozenset({"mocker", "monkeypatch"})
_PATCHES = frozenset({"patch", "setattr", "setitem"})
_MOCK_MODULES = ("mock", "unittest.mock")


def run_module(vm: Interpreter) -> Scope | None:
    """Runs the evaluated file as a script."""
    return module_at(vm, str(vm.entry_site.file.path)).load(vm)


def run_functions(vm: Interpreter, module: Scope, only: Container[Site] | None = None) -> set[Site]:
    """Calls those that the file has not called itself. Returns the ones that mattered."""
    _allow_for_any_calls(vm, module)
    vm.conditions.after_the_module = vm.paths.known
    mattered, seen = set(), 0
    while batch := definitions(vm, module)[seen:]:
        seen += len(batch)
        # Callers go first, so that a helper is seen with the arguments that it really gets.
        batch.sort(key=lambda each: (each.node.name in module.source.usage.read, -each.born))
        for closure in batch:
            at = closure.node.at
            is_due = not entered(vm).covers(closure.node) and (only is None or at in only)
            if is_due and closure.reaches(vm) and not _patches(closure):
                events = len(vm.events)
                with vm.afresh(Root(at, closure)):
                    _run_root(vm, functools.partial(call_blind, vm, closure), at)
                entered(vm).cover(closure.node)
                if len(vm.events) > events:
                    mattered.add(at)
    for function, at in dict.fromkeys(callbacks(vm)):
        if (only is None or at in only) and _is_run_for_its_host(vm, function, module):
            with vm.afresh(Root(at, function)):
                _run_root(vm, functools.partial(_call_back, vm, function, at), at)
            mattered.add(at)
    return mattered


def _run_root(vm: Interpreter, call: Action, at: Site) -> None:
    def run() -> None:
        try:
            vm.stack.returned = value = awaited(call())
        finally:
            vm.stack.end()
        note_kept(vm, value)
        returned = contents([value])
        fields = (one.slots.values() for one in returned if isinstance(one, Instance))
        for each in (*returned, *contents(itertools.chain(*fields))):
            for option in each.holds if isinstance(each, Choice | Gap) else ():
                vm.note_use(option, "returned", at)
            vm.note_use(each, "returned", at)

    vm.try_out(run)
    if vm.budget.is_spent:
        vm.note_limit(at, "takes too much work to follow to its end")


def _is_run_for_its_host(vm: Interpreter, function: Value, module: Scope) -> bool:
    """Another file's function, or a bound method. As a root, neither shows how it is called."""
    closure = closure_of(function)
    if closure is None or not closure.reaches(vm):
        return False
    return closure.home.module is not module or isinstance(function, Method)


def _call_back(vm: Interpreter, function: Value, at: Site) -> Value:
    return vm.call(function, blind_call(vm, function, at))


def _allow_for_any_calls(vm: Interpreter, module: Scope) -> None:
    cause = vm.unknown(vm.entry_site, "may be changed by an earlier call")
    open_registries(vm, module)
    functions = definitions(vm, module)
    for name, value in list(module.slots.items()):
        mentions = (name in each.node.usage.read for each in functions)
        if isinstance(value, Model) and value.is_builder and any(mentions):
            value.loosen(vm, cause)


def _patches(closure: Closure) -> bool:
    """A test that patches the code does not run what source shows."""
    if any(name.startswith(_MOCK_MODULES) for name in closure.decorators):
        return True
    read = closure.node.usage.read
    if read.isdisjoint(_PATCHES):
        return False
    if any(each.name in _FIXTURES_THAT_PATCH for each in closure.parameters):
        return True
    imported = (closure.home.find(name) for name in read)
    return "patch" in read and any(
        isinstance(each, External) and each.name.startswith((*_MOCK_MODULES, "unittest"))
        for each in imported
    )
