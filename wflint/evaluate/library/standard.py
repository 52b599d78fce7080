"""The standard library, as far as workflows are built with it."""

from collections.abc import Hashable, Iterable, Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import Closure, Partial, awaited
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable, as_key
from wflint.evaluate.library.built_ins import inspect_only
from wflint.evaluate.library.container_methods import shallow_copy
from wflint.evaluate.managers import Manager, enter
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.paths import Jump
from wflint.evaluate.types import FORMS, LiteralType
from wflint.evaluate.values import MISSING, External, Object, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site

TABLE = Table({"typing.TYPE_CHECKING": False, **FORMS})
TABLE.update(dict.fromkeys(("abc.ABC", "abc.ABCMeta", "typing.Generic", "typing.Protocol"), Base()))


@TABLE.handles(
    "abc.abstractmethod",
    "types.MappingProxyType",
    "typing.final",
    "typing.override",
    "typing_extensions.override",
)
def _unchanged(vm: Interpreter, call: Call, value: Value, /, **options: Value) -> Value:
    return value


@TABLE.handles("asyncio.run")
def _run(vm: Interpreter, call: Call, main: Value, /, **options: Value) -> Value:
    return awaited(main)


@TABLE.handles("typing.cast")
def _cast(vm: Interpreter, call: Call, kind: Value, value: Value, /) -> Value:
    return value


@TABLE.handles("sys.exit", "builtins.exit", "builtins.quit", "os._exit")
def _exit(vm: Interpreter, call: Call, status: Value = None, /) -> None:
    raise Jump("raise", External(call.at, "builtins.SystemExit"))


@TABLE.handles(
    "typing.assert_never", "typing_extensions.assert_never", "pytest.fail", "pytest.skip"
)
def _never_returns(vm: Interpreter, call: Call, /, *values: Value, **named: Value) -> None:
    raise Jump("raise", External(call.at, "builtins.AssertionError"))


TABLE.update(dict.fromkeys(("typing.Literal", "typing_extensions.Literal"), LiteralType()))


class _ArgumentParser(Model):
    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("error", "exit"):
            return Native(f"argparse.ArgumentParser.{name}", _never_returns)
        return External(at, f"argparse.ArgumentParser.{name}")


@TABLE.handles("argparse.ArgumentParser")
def _parser(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    return _ArgumentParser()


@TABLE.handles("contextlib.contextmanager", "contextlib.asynccontextmanager")
def _context_manager(vm: Interpreter, call: Call, function: Value, /) -> Value:
    return ManagerFactory(function)


class ManagerFactory(Model):
    """A generator function under `@contextmanager`."""

    __slots__ = ("function",)

    binds = True

    def __init__(self, function: Value) -> None:
        self.function = function

    def call(self, vm: Interpreter, call: Call) -> Value:
        return Manager(self.function, call)


class _ExitStack(Model):
    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("enter_context", "enter_async_context"):
            return Native(name, _enter_context)
        if name in ("__enter__", "__aenter__"):
            return Method(Native(name, _unchanged), self)
        return External(at, f"contextlib.ExitStack.{name}")


def _enter_context(vm: Interpreter, call: Call, manager: Value, /) -> Value:
    return enter(vm, manager, call.at)


@TABLE.handles("contextlib.ExitStack", "contextlib.AsyncExitStack")
def _exit_stack(vm: Interpreter, call: Call, /) -> Value:
    return _ExitStack()


@TABLE.handles("collections.defaultdict")
def _defaultdict(vm: Interpreter, call: Call, factory: Value = None, /) -> Value:
    return Dict(factory=factory)


@TABLE.handles("functools.partial")
def _partial(
    vm: Interpreter, call: Call, function: Value, /, *given: Value, **named: Value
) -> Value:
    sites = {key: site for key, site in call.sites.items() if key in named}
    return Partial(function, call._replace(positional=given, sites=sites))


@TABLE.handles("functools.wraps")
def _wraps(vm: Interpreter, call: Call, wrapped: Value, /) -> Value:
    return Method(Native("functools.update_wrapper", _update_wrapper), wrapped)


def _update_wrapper(vm: Interpreter, call: Call, wrapped: Value, wrapper: Value, /) -> Value:
    if isinstance(wrapper, Closure):
        vm.heap.write(wrapper, "__name__", vm.attribute(wrapped, "__name__", call.at))
        vm.heap.write(wrapper, "__wrapped__", wrapped)
    return wrapper


class _Cached(Cell, Model):
    """Gives the same object for the same arguments, which matters if that object is a builder."""

    __slots__ = ("function",)

    binds = True

    def __init__(self, function: Value) -> None:
        super().__init__()
        self.function = function

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.attribute(self.function, name, at)

    def call(self, vm: Interpreter, call: Call) -> Value:
        key = as_key(vm, (*call.values, *call.named), call.at)
        if key not in self.slots:
            with vm.filling_a_cache():
                vm.heap.write(self, key, vm.call(self.function, call))
        return self.slots[key]

    def merged(self, key: Hashable, values: Iterable[Value], cause: Unknown) -> Value:
        return super().merged(key, [value for value in values if value is not MISSING], cause)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.function, *self.slots.values()


@TABLE.handles("functools.cache", "functools.lru_cache")
def _cache(vm: Interpreter, call: Call, function: Value = None, /, **options: Value) -> Value:
    return _Cached(function) if isinstance(function, Object) else TABLE["functools.cache"]


@TABLE.handles("copy.copy")
def _copy(vm: Interpreter, call: Call, value: Value, /) -> Value:
    if isinstance(value, List | Dict):
        return shallow_copy(vm, call, value)
    if isinstance(value, Instance):
        return value.copy()
    return _deepcopy(vm, call, value)


@TABLE.handles("copy.deepcopy")
def _deepcopy(vm: Interpreter, call: Call, value: Value, /) -> Value:
    is_constant = not isinstance(value, Object | tuple)
    return value if is_constant else vm.unknown(call.whole, "is a copy that is not followed")


class _Environment(Subscriptable):
    """Reading one variable twice gives one value, so that two uses of a flag agree."""

    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return TABLE["os.getenv"] if name == "get" else External(at, f"os.environ.{name}")

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        vm.risks += 1
        return _getenv(vm, Call(at, at), key, MISSING)


@TABLE.handles("os.getenv")
def _getenv(vm: Interpreter, call: Call, key: Value, default: Value = None) -> Value:
    variable = Unknown(call.whole, "comes from the environment", hash("os.environ"))
    return variable.derive("get", key, default)


TABLE["os.environ"] = _Environment()


class _Logger(Model):
    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return Native(f"logging.{name}", inspect_only)


@TABLE.handles("logging.getLogger")
def _get_logger(vm: Interpreter, call: Call, name: Value = None) -> Value:
    return _Logger()


TABLE.handles(*(f"logging.{level}" for level in ("debug", "info", "warning", "error")))(
    inspect_only
)
TABLE.handles("json.dumps", "pprint.pprint")(inspect_only)


class Swallower(Model):
    """A context manager that expects or suppresses exceptions of some classes."""

    __slots__ = ("is_a_test", "swallows")

    def __init__(self, classes: Iterable[Value], *, is_a_test: bool = True) -> None:
        self.swallows = tuple(classes)
        self.is_a_test = is_a_test


@TABLE.handles("contextlib.suppress")
def _suppress(vm: Interpreter, call: Call, /, *classes: Value) -> Value:
    return Swallower(classes, is_a_test=False)


@TABLE.handles("pytest.raises")
def _raises(
    vm: Interpreter, call: Call, expected: Value, /, *rest: Value, **options: Value
) -> Value:
    manager = Swallower(expected if isinstance(expected, tuple) else (expected,))
    if not rest or vm.scope is None:
        return manager
    with vm.inside(syntax.With(call.at, syntax.Unsupported(call.at), None, ()), vm.scope, manager):
        vm.paths.landing(
            "raise", lambda: vm.call(rest[0], call.with_arguments(*rest[1:], **options))
        )
    return vm.unknown(call.whole, "is the exception that was expected")


def _assert_raises(
    vm: Interpreter, call: Call, case: Value, expected: Value, /, *rest: Value
) -> Value:
    return _raises(vm, call, expected, *rest)


def _assert_raises_regex(
    vm: Interpreter, call: Call, case: Value, expected: Value, pattern: Value, /, *rest: Value
) -> Value:
    return _raises(vm, call, expected, *rest)


class _TestCase(Base):
    __slots__ = ()

    members: ClassVar[Mapping[str, Value]] = {
        "assertRaises": Native("unittest.TestCase.assertRaises", _assert_raises),
        "assertRaisesRegex": Native("unittest.TestCase.assertRaisesRegex", _assert_raises_regex),
    }


TABLE.update(dict.fromkeys(("unittest.TestCase", "unittest.IsolatedAsyncioTestCase"), _TestCase()))
