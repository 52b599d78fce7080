"""Objects that a step is handed from elsewhere, and that are known only by an annotation."""

from wflint.effects import is_a_client
from wflint.evaluate.classes import Class, Instance
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.scopes import Scope
from wflint.evaluate.types import declared
from wflint.evaluate.values import External, Unknown, Value
from wflint.source import syntax


def note_declared(
    vm: Interpreter, value: Unknown, annotation: syntax.Expression | None, scope: Scope
) -> None:
    match annotation:
        case syntax.Chain(head=syntax.Name(id=name), links=[syntax.Index(key=key)]) if (
            attribute := _holder_in(vm, scope.find(name))
        ):
            value = value.part(attribute)
            annotation = key.items[0] if isinstance(key, syntax.Display) and key.items else key
    if annotation is not None:
        _annotations(vm)[value.symbol] = annotation, scope


def _holder_in(vm: Interpreter, generic: Value) -> str:
    """The attribute in which a framework's class has an instance of its first argument."""
    if not isinstance(generic, External):
        return ""
    path = generic.name.split(".")
    attribute = vm.names.model_of(f"{path[0]}.{path[-1]}[]")
    return attribute if isinstance(attribute, str) else ""


def note_fields(vm: Interpreter, instance: Instance) -> None:
    for cls in instance.cls.own_classes():
        for name, annotation in (cls.body.annotations or {}).items():
            if isinstance(value := instance.slots.get(name), Unknown):
                note_declared(vm, value, annotation, cls.body.enclosing)


def declared_class(vm: Interpreter, value: Unknown, name: str) -> Class | External | None:
    """That of a client from outside, or the project's own if `name` is a method of that."""
    if (known := _annotations(vm).get(value.symbol)) is None:
        return None
    cls = declared(vm, *known).kind
    if isinstance(cls, External) and is_a_client(cls.name):
        return None if is_a_client(value.qualified_name) else cls
    if not isinstance(cls, Class):
        del _annotations(vm)[value.symbol]
        return None
    for each in cls.own_classes():
        if annotation := (each.body.annotations or {}).get(name):
            note_declared(vm, value.part(name), annotation, each.body.enclosing)
    return cls if isinstance(cls.lookup(name), Closure) else None


def _annotations(vm: Interpreter) -> dict[int, tuple[syntax.Expression, Scope]]:
    """By the symbol of the value. One is only evaluated if a step reads an attribute of that."""
    found: dict[int, tuple[syntax.Expression, Scope]] = vm.memo.setdefault(_annotations, {})
    return found
