"""The standard library, as far as workflows are built with it."""

import inspect
import string
import textwrap
from collections.abc import Callable, Sequence

from wflint.evaluate import operators
from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.labels import note_serialized
from wflint.evaluate.library.built_ins import inspect_only
from wflint.evaluate.library.container_methods import deep_copy, shallow_copy
from wflint.evaluate.modules import module_at, note_unknown_import
from wflint.evaluate.native import Native, Table
from wflint.evaluate.outside import may_fall_back
from wflint.evaluate.paths import Jump
from wflint.evaluate.plain import compute
from wflint.evaluate.reachable import contents
from wflint.evaluate.sources import STRICT_JSON
from wflint.evaluate.types import FORMS, LiteralType
from wflint.evaluate.values import (
    MISSING,
    Encoded,
    External,
    Object,
    Shared,
    Template,
    Unknown,
    Value,
)
from wflint.source.file import Site

TABLE = Table({"typing.TYPE_CHECKING": False, **FORMS})
TABLE.update(dict.fromkeys(("abc.ABC", "abc.ABCMeta", "typing.Generic", "typing.Protocol"), Base()))


for _name in ("ascii_letters", "ascii_lowercase", "ascii_uppercase", "digits", "hexdigits"):
    TABLE[f"string.{_name}"] = getattr(string, _name)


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


@TABLE.handles("operator.add")
def _add(vm: Interpreter, call: Call, left: Value, right: Value, /) -> Value:
    return operators.binary(vm, "Add", left, right, call.whole)


def _dedenter(name: str, dedent: Callable[[str], str]) -> Native:
    def apply(vm: Interpreter, call: Call, text: Value, /) -> Value:
        """The margins of a text that is partly known are left as they are."""
        return text if isinstance(text, Template) else compute(vm, call.whole, dedent, (text,))

    return Native(name, apply)


for _name, _dedent in (
    ("inspect.cleandoc", inspect.cleandoc),
    ("textwrap.dedent", textwrap.dedent),
):
    TABLE[_name] = _dedenter(_name, _dedent)


@TABLE.handles("typing.get_type_hints")
def _type_hints(vm: Interpreter, call: Call, owner: Value, /, **options: Value) -> Value:
    return vm.attribute(owner, "__annotations__", call.at)


@TABLE.handles("typing.cast")
def _cast(vm: Interpreter, call: Call, kind: Value, value: Value, /) -> Value:
    return value


@TABLE.handles("sys.exit", "builtins.exit", "builtins.quit", "os._exit")
def _exit(vm: Interpreter, call: Call, status: Value = None, /) -> None:
    raise Jump("raise", External(call.at, "builtins.SystemExit"))


@TABLE.handles("flask.abort", "quart.abort", "werkzeug.exceptions.abort")
def _abort(vm: Interpreter, call: Call, /, *values: Value, **named: Value) -> None:
    raise Jump("raise", External(call.at, "werkzeug.exceptions.HTTPException"))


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


@TABLE.handles("collections.defaultdict")
def _defaultdict(vm: Interpreter, call: Call, factory: Value = None, /) -> Value:
    return Dict(factory=factory)


@TABLE.handles("importlib.import_module")
def _import_module(vm: Interpreter, call: Call, name: Value, package: Value = None) -> Value:
    importer = str(call.at.file.path)
    path = vm.program.resolve(importer, name) if isinstance(name, str) and name else None
    if path:
        return module_at(vm, path)
    module = vm.call_unknown(None, call)
    if not isinstance(name, str):  # It may be one of the project's, which registers something.
        note_unknown_import(vm, module.as_lost())
    return module


@TABLE.handles("copy.copy")
def _copy(vm: Interpreter, call: Call, value: Value, /) -> Value:
    if isinstance(value, List | Dict):
        return shallow_copy(vm, call, value)
    if isinstance(value, Instance):
        return value.copy()
    return _deepcopy(vm, call, value)


@TABLE.handles("copy.deepcopy")
def _deepcopy(vm: Interpreter, call: Call, value: Value, /) -> Value:
    return deep_copy(vm, call, value)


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
    value = variable.derive("get", key, default)
    is_fixed = isinstance(key, str) and not isinstance(default, Object)
    return Shared(value.at, value.why, value.symbol, str(key)) if is_fixed else value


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


@TABLE.handles("json.dumps")
def _encode(vm: Interpreter, call: Call, /, *values: Value, **named: Value) -> Value:
    # Given no way to encode other objects, it raises for all but plain data.
    is_strict = not (named.keys() & {"cls", "default"} or call.more_named)
    is_fatal = is_strict and not may_fall_back(vm)
    text = _as_text(vm, call, values, STRICT_JSON if is_fatal else None)
    return Encoded(text, values[0]) if values else text


@TABLE.handles("pprint.pprint")
def _show(vm: Interpreter, call: Call, /, *values: Value, **named: Value) -> Value:
    return _as_text(vm, call, values, None)


def _as_text(vm: Interpreter, call: Call, values: Sequence[Value], how: str | None) -> Unknown:
    for each in contents(values):
        vm.note_use(each, "shown", call.whole, how)
    text = inspect_only(vm, call)
    note_serialized(vm, values, text)
    return text
