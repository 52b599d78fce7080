"""`try`, and which handler an exception reaches."""

import builtins
from collections.abc import Sequence

from wflint.evaluate.classes import Class, Instance
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Jump, Landing, Suspension
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import Comparison, External, Test, Unknown, Value, is_same
from wflint.source import syntax


def run_try(vm: Interpreter, node: syntax.Try, scope: Scope) -> None:
    try:
        if node.handlers:
            _run_guarded(vm, node, scope)
        else:
            with vm.inside(node, scope):
                vm.execute(node.body, scope)
    except Suspension:
        raise
    except Jump:
        vm.execute(node.cleanup, scope)
        raise
    vm.execute(node.cleanup, scope)


def _run_guarded(vm: Interpreter, node: syntax.Try, scope: Scope) -> None:
    paths, risks = vm.paths, vm.risks
    vm.conditions.handlers.update(handler.at for handler in node.handlers)
    landing = Landing(paths, "raise")
    ending: Jump | None = None
    paths.landings.append(landing)
    try:
        with vm.inside(node, scope):
            vm.execute(node.body, scope)
    except Jump as jump:
        ending = jump
    finally:
        paths.landings.pop()
    # Handlers are reached only if the body raised, or did something that the linter cannot see.
    is_risky = vm.risks > risks
    raised = ending if ending and ending.kind == "raise" else None
    outcome = vm.unknown(node.at, "may fail part of the way")

    def fail() -> None:
        error = raised.value if raised else outcome
        if landing.exits:
            last = [paths.here(landing, error)] if raised or is_risky else []
            error = paths.rejoin(landing, [*landing.exits, *last])
        if is_risky:
            error = outcome
            paths.heap.blur(landing.mark, outcome)
        _run_handlers(vm, node.handlers, error, outcome, scope)

    def succeed() -> None:
        if ending:
            raise ending
        vm.execute(node.otherwise, scope)

    if raised or not (is_risky or landing.exits):
        (fail if raised else succeed)()
        return
    fails: Unknown = outcome
    if not is_risky:  # Then it fails under the conditions of its own `raise` statements alone.
        fails = outcome.derive(
            "raises", *[each.cause for exit in landing.exits for each in exit.assumptions]
        )
    paths.branch(fails, node.handlers[0].at, fail, succeed)


def _run_handlers(
    vm: Interpreter,
    handlers: Sequence[syntax.Handler],
    error: Value,
    outcome: Unknown,
    scope: Scope,
) -> None:
    if not handlers:
        raise Jump("raise", error)
    handler = handlers[0]

    def run() -> None:
        if handler.name:
            vm.assign(scope, handler.name, error)
        vm.stack.handlers_running += 1
        try:
            vm.execute(handler.body, scope)
        finally:
            vm.stack.handlers_running -= 1

    matches: bool | Unknown | None = catches(caught_by(vm, handler, scope), error)
    if matches is None:
        # Which handler runs is part of the same condition as whether the body fails.
        matches = Comparison(outcome, Test(outcome.symbol, "GreaterThan", len(handlers)))
    vm.paths.branch(
        matches, handler.at, run, lambda: _run_handlers(vm, handlers[1:], error, outcome, scope)
    )


def caught_by(vm: Interpreter, handler: syntax.Handler, scope: Scope) -> Sequence[Value]:
    """The classes that a handler names."""
    if handler.catches is None:
        return [External(handler.at, "builtins.BaseException")]
    classes = vm.evaluate(handler.catches, scope)
    return classes if isinstance(classes, tuple) else [classes]


def catches(classes: Sequence[Value], error: Value) -> bool | None:
    """None if that is not known."""
    error = error.cls if isinstance(error, Instance) else error
    lineage = error.ancestors if isinstance(error, Class) else [error]
    built_in = [_as_built_in(each) for each in lineage if not isinstance(each, Class)]
    answers = []
    for candidate in classes:
        if (handled := _as_built_in(candidate)) is BaseException or any(
            is_same(candidate, each) for each in lineage
        ):
            return True
        if handled and any(kind and issubclass(kind, handled) for kind in built_in):
            return True
        answers.append(all(built_in) and (handled or isinstance(candidate, Class)))
    return False if all(answers) else None


def _as_built_in(value: Value) -> type[BaseException] | None:
    if isinstance(value, External) and value.name.startswith("builtins."):
        found = getattr(builtins, value.name.removeprefix("builtins."), None)
        if isinstance(found, type) and issubclass(found, BaseException):
            return found
    return None
