"""Decorators that retry or log a failure, and take a pause for one."""

from collections.abc import Mapping, Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.functions import Partial, Wrapped
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.managers import Swallower
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import External, Unknown, Value
from wflint.frameworks.describing import Record
from wflint.frameworks.swallowing import Recovery
from wflint.source.file import Site

TABLE = Table()


class _Recovering(Wrapped):
    __slots__ = ("recovery",)
    recovers = True

    def __init__(self, result: Unknown, function: Value, recovery: Recovery) -> None:
        super().__init__(result, function)
        self.recovery = recovery

    def call(self, vm: Interpreter, call: Call) -> Value:
        with self.recovery.around(vm):
            return vm.call(self.function, call)


def _classes(value: Value) -> Sequence[Value]:
    return value if isinstance(value, tuple) else (value,)


def _decorate(vm: Interpreter, call: Call, policy: Record, function: Value, /) -> Value:
    on, unless = (_classes(policy.fields.get(name, ())) for name in ("on", "unless"))
    result = vm.unknown(call.whole, "is retried")
    return _Recovering(result, function, Recovery(policy.at, "retry", on, unless))


def _decorator(call: Call, **policy: Value) -> Value:
    given = call.with_arguments(Record("Policy", call.at, policy))
    return Partial(Native("retry", _decorate), given)


@TABLE.handles("tenacity.retry_if_exception_type")
def _only(vm: Interpreter, call: Call, exception_types: Value = None) -> Value:
    return Record("Policy", call.at, {"on": exception_types or _any_exception(call)})


@TABLE.handles("tenacity.retry_if_not_exception_type")
def _all_but(vm: Interpreter, call: Call, exception_types: Value) -> Value:
    return Record("Policy", call.at, {"on": _any_exception(call), "unless": exception_types})


def _policy(call: Call, retry: Value) -> Mapping[str, Value]:
    if retry is None:
        return {"on": _any_exception(call)}
    return retry.fields if isinstance(retry, Record) else {}


class Attempt(Swallower):
    """One round of a retry. Unlike other blocks that stop an exception, it expects none."""

    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return External(at, f"tenacity.AttemptManager().{name}")


class _Attempts(Model):
    __slots__ = ("stopped",)

    def __init__(self, stopped: Sequence[Value]) -> None:
        self.stopped = stopped

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        return (Attempt(self.stopped, is_a_test=False),)


@TABLE.handles("tenacity.AsyncRetrying", "tenacity.Retrying")
def _retrying(vm: Interpreter, call: Call, /, *, retry: Value = None, **options: Value) -> Value:
    policy = _policy(call, retry)
    is_known = policy.keys() == {"on"} and not call.more_named
    return _Attempts(_classes(policy["on"]) if is_known else ())


@TABLE.handles("tenacity.retry")
def _tenacity(
    vm: Interpreter, call: Call, function: Value = None, /, *, retry: Value = None, **options: Value
) -> Value:
    decorator = _decorator(call, **_policy(call, retry))
    return decorator if function is None else vm.call(decorator, call.with_arguments(function))


@TABLE.handles("backoff.on_exception")
def _backoff(
    vm: Interpreter,
    call: Call,
    wait_gen: Value,
    exception: Value,
    *,
    giveup: Value = None,
    **options: Value,
) -> Value:
    return _decorator(call, on=() if giveup else exception)


@TABLE.handles("stamina.retry")
def _stamina(vm: Interpreter, call: Call, *, on: Value, **options: Value) -> Value:
    return _decorator(call, on=on)


class _Logged(Swallower):
    """What `logger.catch(...)` gives: a context manager, and a decorator."""

    __slots__ = ("at",)

    def __init__(self, classes: Sequence[Value], at: Site) -> None:
        super().__init__(classes, is_a_test=False)
        self.at = at

    def call(self, vm: Interpreter, call: Call) -> Value:
        recovery = Recovery(self.at, "suppression", self.swallows)
        return _Recovering(
            vm.unknown(call.whole, "is logged"), next(iter(call.values), None), recovery
        )


@TABLE.handles("loguru.logger.catch")
def _loguru(vm: Interpreter, call: Call, exception: Value = None, **options: Value) -> Value:
    if closure_of(exception):
        return _Logged([_any_exception(call)], call.at).call(vm, call)
    may_raise = call.more_named or any(map(options.get, ("exclude", "onerror", "reraise")))
    return _Logged(() if may_raise else _classes(exception or _any_exception(call)), call.at)


def _any_exception(call: Call) -> Value:
    return External(call.at, "builtins.Exception")
