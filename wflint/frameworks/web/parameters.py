"""What a host passes to a handler: parts of the request, and dependencies."""

import contextlib
from collections.abc import Mapping, Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.asides import aside
from wflint.evaluate.blind import (
    Host,
    blind_call,
    call_blind,
    closure_of,
    holds_a_workflow,
    is_blank,
    some_instance,
)
from wflint.evaluate.classes import Class, Instance
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import Closure, awaited, entering
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.library.enums import members_of
from wflint.evaluate.library.pydantic_models import is_validated
from wflint.evaluate.library.records import FieldOptions, inherited_fields
from wflint.evaluate.native import Native, Table
from wflint.evaluate.paths import Jump
from wflint.evaluate.reachable import reached_from
from wflint.evaluate.sources import Supplied
from wflint.evaluate.types import Declared, LiteralType, declared, item_annotation, type_name_of
from wflint.evaluate.values import MISSING, Object, Refined, Test, Unknown, Value, alternatives
from wflint.facts.values import MADE_ONCE
from wflint.frameworks.describing import FreshValue
from wflint.frameworks.web.applications import application
from wflint.frameworks.web.gradio import fixed_input
from wflint.frameworks.web.handlers import (
    APPLICATIONS,
    host_of,
    hosting_of,
    hosting_of_root,
    imports,
    is_middleware,
    is_of_an_http_view,
)
from wflint.source import syntax
from wflint.source.file import Site

TABLE = Table()

_MAX_NESTED_MODELS = 2
_MAX_NESTED_DEPENDENCIES = 8
_CONNECTS = ("connect", "on_connect", "open")
_FROM_THE_REQUEST = ("Body", "Cookie", "Form", "Header", "Path", "Query")


class Depends(Model):
    __slots__ = ("dependency", "is_shared")

    def __init__(self, dependency: Value, *, is_shared: bool) -> None:
        self.dependency = dependency
        self.is_shared = is_shared
        """It is called once for a request, however many parameters ask for it."""


class _RequestPart(Model):
    __slots__ = ("default", "has_a_pattern")

    def __init__(self, default: Value, *, has_a_pattern: bool) -> None:
        self.default = default
        self.has_a_pattern = has_a_pattern


@TABLE.handles(
    *(f"fastapi.{module}{name}" for module in ("", "params.") for name in ("Depends", "Security"))
)
def _depends(vm: Interpreter, call: Call, dependency: Value = None, **options: Value) -> Value:
    if isinstance(dependency, Depends):  # Another library's marker.
        return dependency
    return Depends(dependency, is_shared=options.get("use_cache") is not False)


@TABLE.handles(*(f"fastapi.{name}" for name in _FROM_THE_REQUEST))
def _request_part(vm: Interpreter, call: Call, default: Value = MISSING, **options: Value) -> Value:
    return _RequestPart(default, has_a_pattern=_has_a_pattern(options))


class _WebHost(Host):
    __slots__ = ()

    def argument(
        self, vm: Interpreter, function: Closure, parameter: syntax.Parameter, at: Site
    ) -> Value:
        if vm.is_hosted:
            return MISSING
        if (fixed := fixed_input(vm, function, parameter.name)) is not MISSING:
            return fixed
        default = function.defaults.get(parameter.name, MISSING)
        is_in_a_request = _is_given_the_request(vm, function)
        if not (is_in_a_request or isinstance(default, Depends) or default in (MISSING, None)):
            return MISSING
        type_ = declared(vm, parameter.annotation, function.home)
        for marker in (default, *type_.extras):
            if isinstance(marker, Depends):
                return _resolve(vm, marker, type_, at)
        if host := _host_that_passes_its_application(vm, function, type_.kind):
            return application(at, host, f"{APPLICATIONS[host]}()")
        if isinstance(default, _RequestPart):
            type_, default = type_._replace(extras=(*type_.extras, default)), default.default
        if not is_in_a_request or holds_a_workflow(type_.kind, vm):
            return MISSING
        is_an_object = isinstance(default, Object) and not is_blank(default)
        return MISSING if is_an_object else _supplied(vm, parameter.name, type_, default, at)

    def makes_a_receiver_for(self, vm: Interpreter, method: Closure) -> bool:
        return is_of_an_http_view(vm, method)

    def prepare(self, vm: Interpreter, method: Closure, receiver: Instance) -> None:
        """A socket's handler follows its `connect`. What only that sets, to constants, is known."""
        connect = next((e for e in receiver.cls.methods() if e.node.name in _CONNECTS), None)
        if connect is None or connect is method or hosting_of(vm, method).role != "request":
            return
        others = (each for each in receiver.cls.methods() if each is not connect)
        names = connect.node.usage.assigned_attributes.difference(
            *(each.node.usage.assigned_attributes for each in others)
        )
        trial, at = receiver.copy(), connect.node.at
        with aside(vm, at), contextlib.suppress(Jump):
            vm.call(connect, blind_call(vm, connect, at, (trial,)))
        for name in sorted(names & trial.slots.keys()):
            value = trial.slots[name]
            if value and all(isinstance(each, str | int | Dict) for each in reached_from([value])):
                vm.heap.write(receiver, name, value)

    def run_if_middleware(self, vm: Interpreter, function: Closure) -> None:
        key = is_middleware, vm.stack.root.began, function
        if key in vm.memo or not is_middleware(function):
            return
        vm.memo[key], root = True, closure_of(vm.stack.root.function)
        if hosting_of_root(vm).role == "request" and not (root and is_middleware(root)):
            _dependencies_being_called(vm).append(function)
            with contextlib.suppress(Jump):
                call_blind(vm, function)
            _dependencies_being_called(vm).remove(function)


TABLE[Host.NAME] = _WebHost()


def _dependencies_being_called(vm: Interpreter) -> list[Closure | None]:
    functions: list[Closure | None] = vm.memo.setdefault((Depends, vm.stack.root.began), [])
    return functions


def _is_given_the_request(vm: Interpreter, function: Closure) -> bool:
    if function in _dependencies_being_called(vm):
        return True
    if function is not closure_of(vm.stack.root.function):
        return False
    host, role = hosting_of_root(vm)
    return role == "request" and host != "streamlit"


def _host_that_passes_its_application(vm: Interpreter, function: Closure, kind: Value) -> str:
    if isinstance(kind, Native):
        host = host_of(kind.name)
    elif kind is MISSING and _may_be_a_signal_of_aiohttp(vm, function):
        host = "aiohttp"
    else:
        host, role = hosting_of(vm, function) if function.node.is_generator else ("", "")
        host = host if role == "startup" and kind is MISSING else ""
    return host if host in APPLICATIONS else ""


def _may_be_a_signal_of_aiohttp(vm: Interpreter, function: Closure) -> bool:
    """It is run for what it stores, before the statement that hands it to `on_startup`."""
    is_one = vm.stack.root.depth > 0 and function.node.is_async and len(function.parameters) == 1
    return is_one and not function.decorators and imports(function.home.source, "aiohttp")


def _resolve(vm: Interpreter, depends: Depends, type_: Declared, at: Site) -> Value:
    dependency = type_.kind if depends.dependency is None else depends.dependency
    if _is_overridden(vm, dependency):
        return _supplied(vm, "dependency", Declared(type_.kind), MISSING, at, depth=0)
    key = _resolve, vm.stack.root.began, dependency
    if key not in vm.memo or not depends.is_shared:
        vm.memo[key] = _call_dependency(vm, dependency, at)
    value: Value = vm.memo[key]
    is_followed = any(isinstance(each, Model) for each in alternatives(value))
    if not is_followed and holds_a_workflow(type_.kind, vm):
        return some_instance(vm, type_.kind)
    # One that gives nothing or always raises is a placeholder, for `dependency_overrides`.
    if value is None or (type(value) is Unknown and not value.holds and not value.access):
        return _supplied(vm, "dependency", Declared(type_.kind), MISSING, at, depth=0)
    return value


def _is_overridden(vm: Interpreter, dependency: Value) -> bool:
    """By the application itself, so that the function which is named may never be called."""
    closure = closure_of(dependency)
    overriders = vm.program.users("dependency_overrides") if closure else ()
    return any(closure and each in vm.program.users(closure.node.name) for each in overriders)


def _call_dependency(vm: Interpreter, dependency: Value, at: Site) -> Value:
    if isinstance(dependency, Instance):
        dependency = vm.attribute(dependency, "__call__", at)
    is_a_class = isinstance(dependency, Class)
    function = dependency.lookup("__init__") if isinstance(dependency, Class) else dependency
    closure, pending = closure_of(function), _dependencies_being_called(vm)
    if len(pending) >= _MAX_NESTED_DEPENDENCIES or not isinstance(dependency, Model):
        return None
    if closure is None and isinstance(dependency, Class) and inherited_fields(dependency):
        return _request_model(vm, dependency, at, _MAX_NESTED_MODELS)
    pending.append(closure)
    try:
        call = blind_call(vm, function, at, (None,) * is_a_class)
    finally:
        pending.pop()
    call = call._replace(positional=call.positional[is_a_class:])
    mark = vm.heap.mark()
    try:
        if closure and closure.node.is_generator:
            with entering(vm, closure):
                return vm.call(dependency, call)
        return awaited(vm.call(dependency, call))
    except Jump:
        vm.heap.roll_back(mark)
        return None


def _made_once(default: Value) -> str:
    """A random id that stands as a default is drawn once, and is a constant from then on."""
    sources = default.sources if isinstance(default, Unknown) else ()
    ids = (each for each in sources if isinstance(each, FreshValue))
    return MADE_ONCE if any(each.made and each.made.entry.is_script for each in ids) else ""


def _supplied(
    vm: Interpreter,
    name: str,
    type_: Declared,
    default: Value,
    at: Site,
    depth: int = _MAX_NESTED_MODELS,
) -> Value:
    """Any value of the declared type, which a client sends."""
    kind = type_.kind
    if isinstance(kind, Class) and inherited_fields(kind) and depth and not type_.is_optional:
        return _request_model(vm, kind, at, depth)
    among = kind.constants if isinstance(kind, LiteralType) else members_of(kind)
    if among and type_.is_optional:
        among = (*among, None)
    default = _made_once(default) or default
    is_a_constant = not (default is ... or isinstance(default, Object | tuple) or is_blank(default))
    constant = default if is_a_constant and default is not MISSING else None
    source = Supplied(at, among, constant, is_limited=any(map(_may_limit, type_.extras)))
    source.may_be_blank = is_blank(default)
    source.are_uses_noted = type_name_of(kind) == "builtins.str()"  # To see if it is checked.
    value = vm.tracked(source, f"takes `{name}` from a request", type_name_of(kind))
    if among:
        vm.paths.known.assume(vm.heap, Test(value.symbol, "in", among), True)
    return value


def _may_limit(marker: Value) -> bool:
    """Any marker that is not known may be a constraint or a validator."""
    if isinstance(marker, FieldOptions):
        return _has_a_pattern(marker.given)
    return marker.has_a_pattern if isinstance(marker, _RequestPart) else isinstance(marker, Object)


def _has_a_pattern(options: Mapping[str, Value]) -> bool:
    return "pattern" in options or "regex" in options


def _request_model(vm: Interpreter, cls: Class, at: Site, depth: int) -> Instance:
    instance = Instance(cls)
    for name, field in inherited_fields(cls).items():
        type_ = declared(vm, field.annotation, field.home)
        default = field.options.get("default", MISSING)
        markers: tuple[Value, ...] = (FieldOptions(field.options),)
        if is_validated(cls):  # A validator may put anything in its place.
            default, markers = MISSING, (cls,)
            type_ = Declared() if isinstance(type_.kind, LiteralType) else type_
        place, type_ = field.annotation.at, type_._replace(extras=(*type_.extras, *markers))
        value = _supplied(vm, name, type_, default, place, depth - 1)
        item = declared(vm, item_annotation(field.annotation), field.home)
        if isinstance(value, Unknown) and depth and _has_choices(vm, item.kind):
            value = _Choices(value, _supplied(vm, name, item, MISSING, place, 1))
        instance.slots[name] = value
    return instance


def _has_choices(vm: Interpreter, kind: Value) -> bool:
    """It is a `Literal`, or a model whose `type` is one, as a decision's is."""
    field = inherited_fields(kind).get("type") if isinstance(kind, Class) else None
    return isinstance(
        declared(vm, field.annotation, field.home).kind if field else kind, LiteralType
    )


class _Choices(Refined, Model):
    """A client's list. One item stands for all, since their type limits what they can be."""

    __slots__ = ("first", "whole")

    def __init__(self, whole: Unknown, first: Value) -> None:
        super().__init__(whole)
        self.whole = whole
        self.first = first

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        return self.first, *vm.iterate(self.whole, at)
