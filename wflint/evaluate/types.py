"""What an annotation declares."""

from typing import NamedTuple

from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Native
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import MISSING, External, Object, Value
from wflint.source import syntax
from wflint.source.file import Site

_CONTAINERS = frozenset(
    f"builtins.{name}" for name in ("dict", "frozenset", "list", "set", "tuple")
)


class Declared(NamedTuple):
    kind: Value = MISSING
    """Without its arguments: `list` for `list[str]`. MISSING for a union of several."""
    extras: tuple[Value, ...] = ()
    """What `Annotated` adds."""
    is_optional: bool = False


class Form(Subscriptable):
    """`Annotated`, `Optional` or the like. Given arguments, it is an alias."""

    __slots__ = ("arguments", "name")

    def __init__(self, name: str, arguments: tuple[Value, ...] = ()) -> None:
        self.name = name
        self.arguments = arguments

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return Form(self.name, key if isinstance(key, tuple) else (key,))


class LiteralType(Subscriptable):
    __slots__ = ("constants",)

    def __init__(self, constants: tuple[Value, ...] = ()) -> None:
        self.constants = constants

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        constants = key if isinstance(key, tuple) else (key,)
        is_known = not any(isinstance(each, Object | tuple) for each in constants)
        return LiteralType(constants) if is_known else vm.unknown(at, "is not followed")

    def example(self, vm: Interpreter, at: Site) -> Value:
        return vm.one_of(self.constants, at) if self.constants else MISSING


def declared(vm: Interpreter, annotation: syntax.Expression | None, scope: Scope) -> Declared:
    return (
        Declared() if annotation is None else _declared_by(annotation_value(vm, annotation, scope))
    )


def annotation_value(vm: Interpreter, node: syntax.Expression, scope: Scope) -> Value:
    """A `Form`, or a class without its arguments. MISSING for text that is not a name."""
    if isinstance(node, syntax.Binary):
        return Form(
            "Union",
            (annotation_value(vm, node.left, scope), annotation_value(vm, node.right, scope)),
        )
    if isinstance(node, syntax.Constant) and isinstance(node.value, str):
        return vm.read(scope, node.value, node.at) if node.value.isidentifier() else MISSING
    if isinstance(node, syntax.Chain) and isinstance(last := node.links[-1], syntax.Index):
        generic = vm.evaluate(node._replace(links=node.links[:-1]), scope)
        if isinstance(generic, Form):
            keys = last.key.items if isinstance(last.key, syntax.Display) else (last.key,)
            # What `Annotated` adds are values, so a text among them names no type.
            count = 1 if generic.name == "Annotated" else len(keys)
            types = [annotation_value(vm, each, scope) for each in keys[:count]]
            return Form(
                generic.name, (*types, *(vm.evaluate(each, scope) for each in keys[count:]))
            )
        return vm.evaluate(node, scope) if isinstance(generic, LiteralType) else generic
    return vm.evaluate(node, scope)


def _declared_by(value: Value) -> Declared:
    if not isinstance(value, Form) or not value.arguments:
        return Declared(value)
    if value.name in ("Union", "Optional"):
        others = [_declared_by(each) for each in value.arguments if each is not None]
        return (others[0] if len(others) == 1 else Declared())._replace(is_optional=True)
    inner = _declared_by(value.arguments[0])
    return inner._replace(extras=(*inner.extras, *value.arguments[1:]))


def item_annotation(annotation: syntax.Expression | None) -> syntax.Expression | None:
    """The `X` of `list[X]`."""
    match annotation:
        case syntax.Chain(head=syntax.Name(id="list" | "List"), links=[syntax.Index(key=key)]):
            return key
    return None


def form_of(vm: Interpreter, annotation: syntax.Expression, scope: Scope) -> str:
    """The name of the outermost form, such as `ClassVar`; empty if there is none."""
    if isinstance(annotation, syntax.Chain) and isinstance(annotation.links[-1], syntax.Index):
        annotation = annotation._replace(links=annotation.links[:-1])
    is_named = isinstance(annotation, syntax.Name | syntax.Chain)
    value = vm.evaluate(annotation, scope) if is_named else None
    return value.name if isinstance(value, Form) else ""


def is_generic(value: Value) -> bool:
    """Whether it is a class that stays what it is when it is given arguments, as `list` does."""
    name = value.name if isinstance(value, External | Native) else ""
    return name in _CONTAINERS or name.startswith(("typing.", "collections.abc."))


def type_name_of(kind: Value) -> str:
    """The qualified name of an instance of a class from outside, such as `httpx.Client()`."""
    return f"{kind.name}()" if isinstance(kind, External | Native) else ""


FORMS: dict[str, Model] = {
    f"{module}.{name}": Form(name)
    for module, names in {
        "typing": "Annotated ClassVar Final NotRequired Optional ReadOnly Required Union",
        "typing_extensions": "Annotated ClassVar Final NotRequired Optional ReadOnly Required",
        "dataclasses": "InitVar KW_ONLY",
    }.items()
    for name in names.split()
}
