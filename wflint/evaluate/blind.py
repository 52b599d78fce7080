"""Calls a function whose caller is not followed, with stand-ins for its arguments."""

from typing import NamedTuple, TypeGuard

from wflint.evaluate.arguments import Call, Parameter
from wflint.evaluate.classes import Class, Decorated, Instance
from wflint.evaluate.collaborators import declared_class, note_declared, note_fields
from wflint.evaluate.containers import List
from wflint.evaluate.functions import (
    DEFINED_CLASS,
    Closure,
    Partial,
    Wrapped,
    parameters_left,
)
from wflint.evaluate.heap import BEGINNING, Era, no_later_than
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method
from wflint.evaluate.registries import open_registries
from wflint.evaluate.sources import PARAMETER, Access, Source
from wflint.evaluate.state import Root
from wflint.evaluate.types import Declared, declared, type_name_of
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site


class Host(Model):
    """Supplies the arguments that a framework would. A table lists it under `NAME`."""

    __slots__ = ()

    NAME = "<host>"

    def argument(
        self, vm: Interpreter, function: Closure, parameter: syntax.Parameter, at: Site
    ) -> Value:
        """MISSING leaves the parameter to its default, or to an ordinary stand-in."""
        raise NotImplementedError

    def makes_a_receiver_for(self, vm: Interpreter, method: Closure) -> bool:
        """Whether each call of a method is on a new instance."""
        raise NotImplementedError

    def prepare(self, vm: Interpreter, method: Closure, receiver: Instance) -> None:
        """Allows for what the host has called on a long-lived object before this method."""
        raise NotImplementedError

    def run_if_middleware(self, vm: Interpreter, function: Closure) -> None:
        """Runs a function as part of the request in hand, if the host calls it before that."""
        raise NotImplementedError


class Callback(NamedTuple):
    """A function that the evaluated file hands to a host, which will call it."""

    function: Value
    at: Site


def callbacks(vm: Interpreter) -> list[Callback]:
    found: list[Callback] = vm.memo.setdefault(callbacks, [])
    return found


def call_blind(vm: Interpreter, closure: Closure) -> Value:
    at = closure.node.at
    call = blind_call(vm, closure, at, _receiver(vm, closure))
    wrapper = closure.decorated
    if isinstance(wrapper, Closure) or (isinstance(wrapper, Model) and wrapper.recovers):
        count = len(vm.stack.called)
        value = vm.call(wrapper, call)
        if any(each is closure.node for each in vm.stack.called[count:]):
            return value
    return vm.call(closure, call)


def blind_call(
    vm: Interpreter, function: Value, at: Site, leading: tuple[Value, ...] = (), /, **given: Value
) -> Call:
    """Arguments for a function that nothing here calls: `given` where it takes them.

    A default is used, unless it is blank: then it is a placeholder for what callers pass.
    """
    positional, named, more_named = list(leading), {}, None
    inner = _unwrapped(function)
    parameters = (isinstance(inner, Model) and inner.parameters) or parameters_left(inner) or ()
    closure = closure_of(function)
    declaring = closure or inner
    for parameter in parameters[len(leading) :]:
        default = declaring.default_of(parameter.name) if isinstance(declaring, Model) else MISSING
        if parameter.name in given:
            named[parameter.name] = given[parameter.name]
        elif (value := _stand_in(vm, closure, parameter, default, at)) is not MISSING:
            if parameter.kind == "**":
                more_named = value if isinstance(value, Unknown) else None
            elif parameter.kind == "*":
                if isinstance(value, Unknown) and len(positional) == parameters.index(parameter):
                    positional.append(value.as_gap())
            elif len(positional) == parameters.index(parameter) and parameter.kind != "keyword":
                positional.append(value)
            elif parameter.kind != "positional":
                named[parameter.name] = value
    return Call(at, at, positional, named, more_named)


def _unwrapped(function: Value) -> Value:
    if isinstance(function, Method):
        return Method(_unwrapped(function.function), function.receiver)
    return _unwrapped(function.function) if isinstance(function, Wrapped) else function


def closure_of(function: Value) -> Closure | None:
    """The user's own function behind a method or a partial."""
    while isinstance(function, Method | Partial | Wrapped):
        function = function.function
    return function if isinstance(function, Closure) else None


def under_unknown_decorator(
    vm: Interpreter, decorator: Unknown, function: Value, at: Site
) -> Wrapped:
    if closure := closure_of(function):
        closure.decorators.append(decorator.qualified_name)
    result = vm.unknown(at, "is a decorator that the linter cannot follow")
    return Wrapped(result, function, decorator.qualified_name)


def _stand_in(
    vm: Interpreter, function: Closure | None, parameter: Parameter, default: Value, at: Site
) -> Value:
    """MISSING if the default is to be used."""
    node, kind = None, Declared().kind
    if function and parameter.kind not in ("*", "**"):
        node = next(each for each in function.node.parameters if each.name == parameter.name)
        host = vm.names.model_of(Host.NAME)
        value = host.argument(vm, function, node, at) if isinstance(host, Host) else MISSING
        if value is not MISSING:
            return value
    # A decorator from outside, such as a queue's, may have it called with a flag set either way.
    is_a_flag = isinstance(default, bool) and function and function.decorators and not vm.is_hosted
    if not (parameter.is_required or is_blank(default) or is_a_flag):
        return MISSING
    if function and node:
        kind, _, is_optional = declared(vm, node.annotation, function.home)
        is_sure = not is_optional and default is MISSING
        if is_sure and (example := _example(vm, kind, at)) is not MISSING:
            return example
    why = f"takes `{parameter.name}` from a caller that is not in this file"
    value = vm.tracked(Source(PARAMETER, at), why, type_name_of(kind))
    if function and node:
        note_declared(vm, value, node.annotation, function.home)
    return value


def method_by_annotation(vm: Interpreter, value: Unknown, name: str, at: Site) -> Value:
    """MISSING unless the value is declared as a client, or as an own class that really has it."""
    cls = declared_class(vm, value, name)
    if isinstance(cls, External):
        part = value.part(name)
        part.access = Access(None, type_name_of(cls)).then(name)
        return part
    if cls is None or _is_hook(vm, cls.lookup(name)):
        return MISSING
    return vm.attribute(some_instance(vm, cls), name, at)


def holds_a_workflow(kind: Value, vm: Interpreter) -> TypeGuard[Class]:
    """Whether it is a class of the project's, some method of which reaches one."""
    return isinstance(kind, Class) and any(each.reaches(vm) for each in kind.methods())


def _example(vm: Interpreter, kind: Value, at: Site) -> Value:
    if not vm.is_hosted and holds_a_workflow(kind, vm):
        return some_instance(vm, kind)
    return kind.example(vm, at) if isinstance(kind, Model) else MISSING


def _receiver(vm: Interpreter, closure: Closure) -> tuple[Value, ...]:
    """The `self` or `cls` for a method. A subclass may supply whatever this class leaves blank."""
    cls = closure.home.slots.get(DEFINED_CLASS)
    if not isinstance(cls, Class) or not closure.parameters:
        return ()
    member = cls.slots.get(closure.node.name)
    if isinstance(member, Decorated) and member.kind == "staticmethod":
        return ()
    cause = vm.unknown(closure.node.at, "may be set before this method is called")
    for ancestor in cls.own_classes():
        _forget_blanks(vm, ancestor, cause)
    if isinstance(member, Decorated) and member.kind == "classmethod":
        return (cls,)
    if closure.node.name == "__init__":
        return (Instance(cls),)
    host = vm.names.model_of(Host.NAME)
    if isinstance(host, Host) and host.makes_a_receiver_for(vm, closure):
        return (new_instance(vm, cls, closure.node.at),)
    receiver = some_instance(vm, cls)
    if isinstance(host, Host) and isinstance(receiver, Instance):
        host.prepare(vm, closure, receiver)
    return (receiver,)


def new_instance(vm: Interpreter, cls: Class, at: Site) -> Value:
    initialiser = cls.lookup("__init__")
    closure = closure_of(initialiser)
    arguments = blind_call(vm, initialiser, closure.node.at if closure else at, (None,))
    return vm.call(cls, arguments._replace(at=at, whole=at, positional=arguments.positional[1:]))


def some_instance(vm: Interpreter, cls: Class) -> Value:
    """One that was made before the running root, by a caller that is not followed."""
    key = some_instance, cls
    if key not in vm.memo:
        at = cls.whole
        vm.memo[key] = cause = vm.unknown(at, "may be set before this method is called")
        with no_later_than(Era.START_UP), vm.afresh(Root(at, cls)):
            for ancestor in cls.own_classes():
                _forget_blanks(vm, ancestor, cause)
            vm.memo[key] = instance = vm.try_out(lambda: new_instance(vm, cls, at))
        if isinstance(instance, Instance):
            instance.born = BEGINNING
            with vm.afresh(Root(at)):
                _forget_blanks(vm, instance, cause)
            note_fields(vm, instance)
    known: Value = vm.memo[key]
    return known


def _forget_blanks(vm: Interpreter, holder: Class | Instance, cause: Unknown) -> None:
    open_registries(vm, holder)
    for name, value in list(holder.slots.items()):
        if is_blank(value) or _is_hook(vm, value):
            vm.heap.write(holder, name, cause.derive(name))


def _is_hook(vm: Interpreter, value: Value) -> bool:
    """A method that does nothing, gives nothing or is not implemented is there to be overridden."""
    function = value.function if isinstance(value, Decorated) else value
    if not isinstance(function, Closure) or function.node.name.startswith("__"):
        return False
    if len(function.slots) > 1:  # A decorator has marked it, so it is meant as it stands.
        return False
    if function.node.gives_no_items and not function.reaches(vm):
        return True
    read = function.node.usage.read
    if len(read) > 1 and "NotImplementedError" not in read:  # Spares parsing its body.
        return False
    for statement in function.node.body:
        returned = statement.value if isinstance(statement, syntax.Jump) else statement
        is_empty = isinstance(returned, syntax.Display) and not returned.items
        if isinstance(statement, syntax.Jump) and statement.kind == "raise":
            return "NotImplementedError" in read
        if isinstance(statement, syntax.Jump) and isinstance(returned, syntax.Constant):
            return not returned.value
        if not (is_empty or isinstance(returned, syntax.Constant | None)):
            return False
    return True


def is_blank(value: Value) -> bool:
    items = value.items if isinstance(value, List) else value
    return value is None or (isinstance(items, str | tuple | list) and not items)
