"""Runs the functions that a file defines but never calls."""

import re
from collections.abc import Container

from wflint.evaluate.arguments import Call, Parameter
from wflint.evaluate.classes import DEFINED_CLASS, Class, Decorated, Instance
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Closure, parameters_left
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.modules import open_registries
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import MISSING, Object, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site

_PATCHES = re.compile(r"\bmonkeypatch\.set(attr|item)\(|[\s(](mock(er)?\.)?patch(\.\w+)?\(")


def run_uncalled(
    vm: Interpreter,
    module: Scope,
    only: Container[Site] | None,
    names: Container[str] | None = None,
) -> set[Site]:
    """Calls each with its defaults, and unknown values otherwise. Returns those that mattered.

    Of the module's functions and methods, only those in `names` are called, if it is given.
    """
    _allow_for_any_calls(vm, module)
    mattered, seen = set(), 0
    while batch := vm.closures[seen:]:
        seen = len(vm.closures)
        own = [each for each in batch if each.home.module is module]
        if names is not None:
            own = [each for each in own if each.node.name in names or each.home.function]
        # A test that patches the code does not run what source shows.
        own = [each for each in own if not _PATCHES.search(each.node.source)]
        # Callers go first, so that a helper is seen with the arguments that it really gets.
        own.sort(key=lambda each: (each.node.name in module.source.usage.read, -each.born))
        for closure in own:
            at = closure.node.at
            if at not in vm.called and (only is None or at in only):
                if _run(vm, closure):
                    mattered.add(at)
                vm.called.add(at)
    return mattered


def _allow_for_any_calls(vm: Interpreter, module: Scope) -> None:
    cause = vm.unknown(vm.entry_site, "may be changed by an earlier call")
    open_registries(vm, module)
    for name in sorted(module.source.usage.rebound):
        vm.heap.write(module, name, cause.derive(name))
    for value in list(module.slots.values()):
        if isinstance(value, Instance) or getattr(value, "is_builder", False):
            value.loosen(vm, cause)


def _run(vm: Interpreter, closure: Closure) -> bool:
    """Most functions touch no framework, so a first try avoids parsing all that they use."""
    events, skipped, closures = len(vm.events), vm.skipped_modules, len(vm.closures)
    vm.is_shallow = vm.uses_engine
    vm.try_out(lambda: _call_blind(vm, closure))
    vm.is_shallow = False
    matters = len(vm.events) > events
    if matters and vm.skipped_modules > skipped and vm.uses_engine:
        # Modules that were imported on the way are not run again, so their events stay.
        root = (closure.node.at,)
        vm.events[events:] = [each for each in vm.events[events:] if each.place.callers[:1] != root]
        del vm.closures[closures:]
        vm.try_out(lambda: _call_blind(vm, closure))
    return matters


def _call_blind(vm: Interpreter, closure: Closure) -> Value:
    at = closure.node.at
    if any(map(_is_blank, closure.defaults.values())):
        vm.placeholders.add(at)
    return vm.call(closure, blind_call(vm, closure, at, leading=_receiver(vm, closure)))


def _receiver(vm: Interpreter, closure: Closure) -> tuple[Value, ...]:
    """The `self` or `cls` for a method. A subclass may supply whatever this class leaves blank."""
    cls = closure.home.slots.get(DEFINED_CLASS)
    if not isinstance(cls, Class) or not closure.parameters:
        return ()
    member = cls.slots.get(closure.node.name)
    if isinstance(member, Decorated) and member.kind == "staticmethod":
        return ()
    at = closure.node.at
    cause = vm.unknown(at, "may be set before this method is called")
    for ancestor in cls.own_classes():
        _forget_blanks(vm, ancestor, cause)
    if isinstance(member, Decorated) and member.kind == "classmethod":
        return (cls,)
    if closure.node.name == "__init__":
        return (Instance(cls),)
    constructor = cls.lookup("__init__")
    arguments = blind_call(vm, constructor, at, leading=(None,))
    instance = vm.call(cls, arguments._replace(positional=arguments.positional[1:]))
    if isinstance(instance, Instance):
        instance.loosen(vm, cause)
        _forget_blanks(vm, instance, cause)
    return (instance,)


def _forget_blanks(vm: Interpreter, holder: Class | Instance, cause: Unknown) -> None:
    open_registries(vm, holder)
    for name, value in list(holder.slots.items()):
        if _is_blank(value) or (vm.uses_engine and _is_hook(value)):
            vm.heap.write(holder, name, cause.derive(name))


def _is_hook(value: Value) -> bool:
    """A method that does nothing, or gives nothing, is there to be overridden."""
    function = value.function if isinstance(value, Decorated) else value
    if not isinstance(function, Closure) or function.node.name.startswith("__"):
        return False
    for statement in function.node.body:
        returned = statement.value if isinstance(statement, syntax.Jump) else statement
        is_empty = isinstance(returned, syntax.Display) and not returned.items
        if isinstance(statement, syntax.Jump) and isinstance(returned, syntax.Constant):
            return not returned.value
        if not (is_empty or isinstance(returned, syntax.Constant | None)):
            return False
    return True


def _is_blank(value: Value) -> bool:
    items = value.items if isinstance(value, List) else value
    return value is None or (isinstance(items, str | tuple | list) and not items)


def blind_call(
    vm: Interpreter, function: Value, at: Site, leading: tuple[Value, ...] = (), **given: Value
) -> Call:
    """Arguments for a function that nothing here calls: `given` where it takes them."""
    positional, named, more_named = list(leading), {}, None
    parameters = getattr(function, "parameters", None) or parameters_left(function) or ()
    for parameter in parameters[len(leading) :]:
        if parameter.name in given:
            named[parameter.name] = given[parameter.name]
        elif parameter.is_required:
            value = _stand_in(vm, function, parameter, at)
            if parameter.kind == "**":
                more_named = value if isinstance(value, Unknown) else None
            elif parameter.kind == "*":
                positional += [value.as_gap()] * (len(positional) == parameters.index(parameter))
            elif parameter.kind == "keyword" or named:
                named[parameter.name] = value
            else:
                positional.append(value)
    return Call(at, at, positional, named, more_named)


def _stand_in(vm: Interpreter, function: Value, parameter: Parameter, at: Site) -> Value:
    if isinstance(function, Closure) and parameter.kind not in ("*", "**"):
        declared = next(each for each in function.node.parameters if each.name == parameter.name)
        if isinstance(declared.annotation, syntax.Name | syntax.Chain):
            was_shallow, vm.is_shallow = vm.is_shallow, True
            kind = vm.evaluate(declared.annotation, function.home)
            vm.is_shallow = was_shallow
            if isinstance(kind, Object) and (example := kind.example(vm, at)) is not MISSING:
                return example
    why = f"takes `{parameter.name}` from a caller that is not in this file"
    return Unknown(at, why, hash((at, parameter.name)))
