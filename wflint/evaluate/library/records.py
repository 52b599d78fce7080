"""Classes whose constructor comes from their fields: dataclasses, named tuples and namespaces."""

from collections.abc import Iterator, Mapping
from typing import ClassVar, NamedTuple

from wflint.evaluate.arguments import Call, Parameter, bind
from wflint.evaluate.classes import Base, Class, Instance, class_of
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import DEFINED_CLASS, Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.library.container_methods import deep_copy
from wflint.evaluate.native import Native, Table
from wflint.evaluate.outside import may_fall_back, part_of
from wflint.evaluate.scopes import Scope
from wflint.evaluate.types import form_of
from wflint.evaluate.uses import is_of_an_answer
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site

TABLE = Table()


class FieldOptions(Model):
    """What `dataclasses.field` or `pydantic.Field` was given."""

    __slots__ = ("given",)

    def __init__(self, given: Mapping[str, Value]) -> None:
        self.given = given


class Field(NamedTuple):
    name: str
    annotation: syntax.Expression
    home: Scope
    form: str
    options: Mapping[str, Value]

    @property
    def is_required(self) -> bool:
        return self.options.get("default", ...) is ... and "default_factory" not in self.options

    def default(self, vm: Interpreter, call: Call) -> Value:
        if "default_factory" in self.options:
            return vm.call(self.options["default_factory"], call.with_arguments())
        return self.options["default"]


def declared_fields(vm: Interpreter, cls: Class) -> Iterator[Field]:
    """Those of the class's own body."""
    is_keyword_only = False
    for name, annotation in (cls.body.annotations or {}).items():
        form = form_of(vm, annotation, cls.body.enclosing)
        if form == "KW_ONLY":
            is_keyword_only = True
        elif form != "ClassVar":
            value = cls.body.slots.get(name, ...)
            options = value.given if isinstance(value, FieldOptions) else {"default": value}
            yield Field(
                name,
                annotation,
                cls.body.enclosing,
                form,
                {**({"kw_only": True} if is_keyword_only else {}), **options},
            )


class Constructor(Model):
    """An `__init__` that is made from fields."""

    __slots__ = ("fields", "parameters")

    binds = True
    reads_an_answer = True

    def __init__(self, fields: Mapping[str, Field], *, keyword_only: bool) -> None:
        self.fields = fields
        parameters = [
            Parameter(
                name,
                "keyword" if field.options.get("kw_only", keyword_only) else "either",
                field.is_required,
            )
            for name, field in fields.items()
            if field.options.get("init", True)
        ]
        in_order = sorted(parameters, key=lambda parameter: parameter.kind == "keyword")
        self.parameters = (Parameter("<self>", "positional", True), *in_order)

    def default_of(self, parameter: str) -> Value:
        field = self.fields.get(parameter)
        return field.options.get("default", MISSING) if field else MISSING

    def values_for(self, vm: Interpreter, call: Call) -> dict[str, Value] | None:
        if (bound := bind(self.parameters, call)) is None:
            return None
        if is_of_an_answer(answer := call.more_named):
            given = {*call.named, *(each.name for each in self.parameters[: len(call.positional)])}
            for name in (each.name for each in self.parameters if each.name not in given):
                bound.values[name] = entry_for(vm, call, answer, self.fields[name])
        return {
            name: bound.values[name] if name in bound.values else field.default(vm, call)
            for name, field in self.fields.items()
            if name in bound.values or not field.is_required
        }

    def call(self, vm: Interpreter, call: Call) -> Value:
        instance, values = call.positional[0], self.values_for(vm, call)
        if values is None or not isinstance(instance, Instance):
            return vm.call_unknown(None, call)
        for name, value in values.items():
            vm.heap.write(instance, name, value)
        if instance.cls.lookup("__post_init__") is not MISSING and instance.has("__post_init__"):
            passed = [
                values.get(name) for name, field in self.fields.items() if field.form == "InitVar"
            ]
            vm.call(vm.attribute(instance, "__post_init__", call.at), call.with_arguments(*passed))
        return None


def entry_for(
    vm: Interpreter, call: Call, answer: Unknown, field: Field, *, takes_extras: bool = False
) -> Unknown:
    """That of an answer. A class that takes no extras raises for one under a misspelt key."""
    if may_fall_back(vm):
        vm.note_use(answer, "limited", call.whole)
    entry = part_of(vm, answer, field.name, call.whole, is_attribute=True)
    if not field.is_required:
        default = field.options.get("default")
        is_a_word = takes_extras and isinstance(default, str | bool) and default
        vm.note_use(entry, "defaulted", call.whole, default if is_a_word else None)
    return entry


def inherited_fields(cls: Class) -> dict[str, Field]:
    constructors = [ancestor.slots.get("<constructor>") for ancestor in cls.own_classes()]
    return {
        name: field
        for each in constructors
        if isinstance(each, Constructor)
        for name, field in each.fields.items()
    }


def install(cls: Class, constructor: Constructor) -> None:
    cls.slots["<constructor>"] = constructor
    cls.slots.setdefault("__init__", constructor)
    for name, field in constructor.fields.items():
        if isinstance(cls.slots.get(name), FieldOptions):
            del cls.slots[name]
            if "default" in field.options:
                cls.slots[name] = field.options["default"]


@TABLE.handles("dataclasses.field")
def _field(vm: Interpreter, call: Call, /, **options: Value) -> Value:
    return call.more_named or FieldOptions(options)


@TABLE.handles("dataclasses.dataclass")
def _dataclass(vm: Interpreter, call: Call, cls: Value = None, /, **options: Value) -> Value:
    if cls is None:
        return Partial(TABLE["dataclasses.dataclass"], call)
    if not isinstance(cls, Class) or options.get("init", True) is not True:
        return vm.call_unknown(None, call)
    keyword_only = {"kw_only": True} if options.get("kw_only") is True else {}
    own = {
        field.name: field._replace(options={**keyword_only, **field.options})
        for field in declared_fields(vm, cls)
    }
    install(cls, Constructor(inherited_fields(cls) | own, keyword_only=False))
    cls.is_frozen = options.get("frozen") is True
    return cls


@TABLE.handles("dataclasses.replace", "copy.replace")
def _replace(vm: Interpreter, call: Call, original: Value, /, **changes: Value) -> Value:
    if isinstance(original, Model) and not call.more_named:
        copy = original.replaced(vm, call._replace(positional=()))
        if copy is not MISSING:
            return copy
    if not isinstance(original, Instance) or call.more_named:
        return vm.unknown(call.whole, "is a copy that is not followed", original, call.more_named)
    fields = inherited_fields(original.cls)
    kept = {
        name: vm.attribute(original, name, call.at)
        for name, field in fields.items()
        if field.options.get("init", True)
    }
    return vm.call(original.cls, call.with_arguments(**{**kept, **changes}))


@TABLE.handles("dataclasses.asdict")
def as_dict(vm: Interpreter, call: Call, record: Value, /) -> Value:
    if not isinstance(record, Instance):
        return vm.unknown(call.whole, "is not followed", record)
    values = {name: vm.attribute(record, name, call.at) for name in inherited_fields(record.cls)}
    return Dict(
        {
            name: value if isinstance(value, Unknown | tuple) else deep_copy(vm, call, value, 1)
            for name, value in values.items()
        }
    )


@TABLE.handles("builtins.object.__new__")
def _new(vm: Interpreter, call: Call, cls: Value, /, *given: Value, **named: Value) -> Value:
    return Instance(cls) if isinstance(cls, Class) else vm.call_unknown(None, call)


@TABLE.handles("builtins.object.__setattr__")
def _set_frozen(vm: Interpreter, call: Call, owner: Value, name: Value, value: Value, /) -> None:
    if isinstance(owner, Instance) and isinstance(name, str):
        vm.heap.write(owner, name, value)
    else:
        vm.call_unknown(None, call)


@TABLE.handles("types.SimpleNamespace", "argparse.Namespace")
def _namespace(vm: Interpreter, call: Call, /, **attributes: Value) -> Value:
    if call.more_named or vm.scope is None:
        return vm.call_unknown(None, call)
    namespace = Instance(Class("SimpleNamespace", call.whole, Scope(vm.scope.module), ()))
    namespace.slots.update(attributes)
    return namespace


class _NamedTupleClass(Class):
    """Its instances are real tuples, of a class that points back here."""

    __slots__ = ("constructor", "row")

    def __init__(self, vm: Interpreter, cls: Class) -> None:
        super().__init__(cls.name, cls.whole, cls.body, cls.ancestors[1:])
        self.constructor = Constructor(
            {each.name: each for each in declared_fields(vm, cls)}, keyword_only=False
        )
        self.row = type(cls.name, (tuple,), {"modelled_by": self})

    def call(self, vm: Interpreter, call: Call) -> Value:
        values = self.constructor.values_for(vm, call.with_leading(None))
        return vm.call_unknown(None, call) if values is None else self.row(values.values())

    def member_attribute(self, vm: Interpreter, member: Value, name: str, at: Site) -> Value:
        fields = self.fields_of(vm, member, at)
        return fields[name] if name in fields else super().member_attribute(vm, member, name, at)

    def fields_of(self, vm: Interpreter, row: Value, at: Site) -> dict[str, Value]:
        return dict(zip(self.constructor.fields, vm.iterate(row, at), strict=True))


def _row_as_dict(vm: Interpreter, call: Call, row: Value, /) -> Value:
    if not isinstance(cls := class_of(row), _NamedTupleClass):
        return vm.call_unknown(None, call)
    return Dict(cls.fields_of(vm, row, call.at))


def _row_replace(vm: Interpreter, call: Call, row: Value, /, **changes: Value) -> Value:
    if call.more_named or not isinstance(cls := class_of(row), _NamedTupleClass):
        return vm.call_unknown(None, call)
    return vm.call(cls, call.with_arguments(**cls.fields_of(vm, row, call.at) | changes))


class _NamedTuple(Base):
    __slots__ = ()

    members: ClassVar[Mapping[str, Value]] = {
        "_asdict": Native("typing.NamedTuple._asdict", _row_as_dict),
        "_replace": Native("typing.NamedTuple._replace", _row_replace),
    }

    def derive_class(self, vm: Interpreter, cls: Class, at: Site) -> Value:
        is_direct = cls.ancestors[1] is self
        derived = (
            _NamedTupleClass(vm, cls) if is_direct else vm.unknown(at, "extends a named tuple")
        )
        # Its uncalled methods must get a tuple for `self`, which `cls` would not make.
        cls.body.slots[DEFINED_CLASS] = derived
        return derived


class _TypedDict(Base):
    __slots__ = ()

    def call(self, vm: Interpreter, call: Call) -> Value:
        """The spelling `TypedDict("Name", {...})`."""
        match call.positional:
            case [str(name), Dict(others=None) as fields] if vm.scope:
                body = Scope(vm.scope)
                body.annotations = {
                    key: syntax.Constant(fields.at or call.at, kind)
                    for key, kind in fields.slots.items()
                }
                return _TypedDictClass(name, call.whole, body, (self,))
        return vm.call_unknown(None, call)

    def derive_class(self, vm: Interpreter, cls: Class, at: Site) -> Value:
        return _TypedDictClass(cls.name, cls.whole, cls.body, cls.ancestors[1:])


class _TypedDictClass(Class):
    __slots__ = ()

    def call(self, vm: Interpreter, call: Call) -> Value:
        return vm.call(vm.external("builtins.dict", call.at), call)


TABLE["typing.NamedTuple"] = _NamedTuple()
TABLE.update(dict.fromkeys(("typing.TypedDict", "typing_extensions.TypedDict"), _TypedDict()))
