"""Pydantic's models and settings. What validation could change is unknown."""

import re
from collections.abc import Hashable, Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call, Parameter
from wflint.evaluate.classes import Base, Class, Decorated, Instance, class_of
from wflint.evaluate.containers import Dict, List, gap_for
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.library.container_methods import shallow_copy
from wflint.evaluate.library.records import (
    Constructor,
    Field,
    FieldOptions,
    as_dict,
    declared_fields,
    entry_for,
    inherited_fields,
    install,
)
from wflint.evaluate.native import Native, Table
from wflint.evaluate.types import LiteralType, declared
from wflint.evaluate.uses import is_of_an_answer
from wflint.evaluate.values import MISSING, Encoded, External, Object, Shared, Test, Unknown, Value
from wflint.facts.values import AS_A_BOOL, CONVERTED
from wflint.source.file import Site

TABLE = Table()

_OPTIONS_THAT_CHANGE_FIELDS = frozenset(
    {"alias_generator", "str_strip_whitespace", "str_to_lower", "str_to_upper", "use_enum_values"}
)
_ALIASES = frozenset({"alias", "validation_alias"})
_FOR_A_REPLY = re.compile(r"\.with_structured_output\(\)\.a?invoke(\(\)\.model_dump)?$")
_TAKE_ANY_CONSTANT = ("builtins.object", "typing.Any")
_CONVERSIONS = {
    "builtins.bool": AS_A_BOOL,
    **{f"builtins.{name}": CONVERTED for name in ("dict", "float", "int", "list")},
}


class _ModelConstructor(Constructor):
    __slots__ = ("is_validated", "reads_environment")

    def __init__(
        self, fields: Mapping[str, Field], *, is_validated: bool, reads_environment: bool
    ) -> None:
        super().__init__(fields, keyword_only=True)
        self.is_validated = is_validated
        self.reads_environment = reads_environment
        self.parameters = (*self.parameters, Parameter("<extra>", "**", False))

    def values_for(self, vm: Interpreter, call: Call) -> dict[str, Value] | None:
        vm.risks += 1
        values: dict[str, Value] = {}
        cls = class_of(call.positional[0])
        value: Value
        if self.is_validated and is_of_an_answer(call.more_named):
            vm.note_use(call.more_named, "spread", call.whole)
        for name, field in self.fields.items():
            if self.is_validated:
                value = vm.unknown(
                    call.whole, f"may change `{name}` in a validator", call.named.get(name)
                ).as_lost()
            elif name in call.named:
                value = _coerced(vm, call, call.named[name], field)
            elif self.reads_environment:
                why = f"may take `{name}` from the environment"
                value = Shared(call.whole, why, hash((cls and cls.name, name)), name)
            elif is_of_an_answer(call.more_named):
                value = _from_an_answer(vm, call, call.more_named, field, cls)
            elif call.more_named or field.is_required:
                value = vm.unknown(call.whole, f"may be given any `{name}`", call.more_named)
            else:
                value = field.default(vm, call)
            values[name] = (
                shallow_copy(vm, call, value) if isinstance(value, List | Dict) else value
            )
        return values


def _from_an_answer(
    vm: Interpreter, call: Call, answer: Unknown, field: Field, cls: Class | None
) -> Value:
    """What a field of a plain type makes of its entry. Any other may refuse what it is given."""
    takes_extras = cls is not None and "extra" not in _options_of(cls)
    entry = entry_for(vm, call, answer, field, takes_extras=takes_extras)
    kind, extras, _ = declared(vm, field.annotation, field.home)
    is_plain = not (extras or field.options.keys() - {"default", "default_factory", "description"})
    name = kind.name if is_plain and isinstance(kind, External | Native) else ""
    if is_plain and isinstance(kind, LiteralType):
        vm.note_use(entry, "limited", call.whole, kind.constants)
        return entry
    if name in ("builtins.str", *_TAKE_ANY_CONSTANT):
        return entry
    if name in _CONVERSIONS:
        return entry.part(_CONVERSIONS[name])
    vm.note_use(entry, "passed", call.whole, "pydantic.BaseModel")
    return vm.unknown(call.whole, f"may be given any `{field.name}`", entry)


def _coerced(vm: Interpreter, call: Call, value: Value, field: Field) -> Value:
    """A constant stays as it is only if the annotation names its type."""
    if value is None or isinstance(value, Object | tuple) or class_of(value):
        return value
    kind = declared(vm, field.annotation, field.home).kind
    name = kind.name if isinstance(kind, External | Native) else None
    is_open = isinstance(kind, Base | LiteralType) or name in _TAKE_ANY_CONSTANT
    if is_open or name == f"builtins.{type(value).__name__}":
        return value
    return vm.unknown(call.whole, f"converts `{field.name}` to another type").as_lost()


def _model_copy(vm: Interpreter, call: Call, model: Value, /, *, update: Value = None) -> Value:
    changes = Dict() if update is None else update
    if not isinstance(model, Instance) or not isinstance(changes, Dict) or changes.others:
        return vm.unknown(call.whole, "is a copy that is not followed", changes)
    twin = model.copy()
    twin.slots.update(changes.slots)
    return twin


def is_validated(cls: Class) -> bool:
    """Whether it is a model that may change what it is given."""
    constructor = cls.lookup("__init__")
    return isinstance(constructor, _ModelConstructor) and constructor.is_validated


def _model_dump(vm: Interpreter, call: Call, model: Value, /, **options: Value) -> Value:
    dumped = as_dict(vm, call, model)
    if not (isinstance(model, Instance) and isinstance(dumped, Dict)):
        return dumped
    if call.more_named or not options.keys() <= {"exclude_none", "exclude_unset", "mode"}:
        return vm.unknown(call.whole, "leaves out or renames fields", model)
    for name, field in inherited_fields(model.cls).items():
        value = model.slots.get(name)
        if isinstance(value, Instance) and value.born > model.born:  # So it holds no cycle.
            dumped.slots[name] = _model_dump(vm, call, value, **options)
        if _may_be_left_out(vm, field, options):
            dumped.slots[name] = gap_for([value], vm.unknown(call.whole, "may leave fields out"))
    return dumped


def _may_be_left_out(vm: Interpreter, field: Field, options: Mapping[str, Value]) -> bool:
    if field.is_required or not options.keys() - {"mode"}:
        return False
    if "exclude_unset" in options or field.options.get("default") is None:
        return True
    kind, _, is_optional = declared(vm, field.annotation, field.home)
    return is_optional or not isinstance(kind, Native | LiteralType)


def _model_dump_json(vm: Interpreter, call: Call, model: Value, /, **options: Value) -> Value:
    text = vm.call_unknown(None, call)
    return text if options.keys() - {"indent"} else Encoded(text, model)


def _model_validate(vm: Interpreter, call: Call, cls: Value, data: Value, /) -> Value:
    if is_of_an_answer(data) and isinstance(cls, Class):
        return vm.call(cls, Call(call.at, call.whole, (), {}, data))
    if not isinstance(data, Dict):
        vm.note_use(data, "passed", call.whole, "pydantic.BaseModel.model_validate")
        return vm.unknown(call.whole, "is made from data that is not known", data)
    named = {key: value for key, value in data.slots.items() if isinstance(key, str)}
    return vm.call(cls, Call(call.at, call.whole, (), named, data.others))


class _Model(Base):
    __slots__ = ("reads_environment",)

    members: ClassVar[Mapping[str, Value]] = {
        "model_copy": Native("pydantic.BaseModel.model_copy", _model_copy),
        "model_dump": Native("pydantic.BaseModel.model_dump", _model_dump),
        "model_dump_json": Native("pydantic.BaseModel.model_dump_json", _model_dump_json),
        "dict": Native("pydantic.BaseModel.dict", _model_dump),
        **{
            name: Decorated("classmethod", Native(f"pydantic.BaseModel.{name}", _model_validate))
            for name in ("model_validate", "parse_obj")
        },
    }

    def __init__(self, *, reads_environment: bool) -> None:
        self.reads_environment = reads_environment

    def derive_class(self, vm: Interpreter, cls: Class, at: Site) -> Value:
        if "__init__" in cls.slots or cls.has_unknown_base:
            return vm.unknown(at, "is a model that is set up in a way that is not followed")
        fields = inherited_fields(cls) | {each.name: each for each in declared_fields(vm, cls)}
        is_validated = _may_change_fields(vm, cls, fields)
        install(
            cls,
            _ModelConstructor(
                fields, is_validated=is_validated, reads_environment=self.reads_environment
            ),
        )
        return cls


def _may_change_fields(vm: Interpreter, cls: Class, fields: Mapping[str, Field]) -> bool:
    """Whether a model has a validator, an alias or an option that alters what it is given."""
    members = [member for each in cls.own_classes() for member in each.slots.values()]
    extras = (
        extra
        for field in fields.values()
        if field.form == "Annotated"
        for extra in declared(vm, field.annotation, field.home).extras
    )
    return (
        isinstance(cls.lookup("model_config"), Unknown)
        or not _options_of(cls).isdisjoint(_OPTIONS_THAT_CHANGE_FIELDS)
        or cls.lookup("model_post_init") is not MISSING
        or any(isinstance(member, _Validator) for member in members)
        or any(not _ALIASES.isdisjoint(field.options) for field in fields.values())
        or any(not isinstance(each, FieldOptions | str) or _has_alias(each) for each in extras)
    )


def _options_of(cls: Class) -> set[Hashable]:
    configs = cls.lookup("model_config"), cls.lookup("Config")
    keys = (key for each in configs if isinstance(each, Dict | Class) for key in each.slots)
    return {*keys, *(key for each in cls.own_classes() for key in each.keywords)}


def _has_alias(extra: FieldOptions | str) -> bool:
    return isinstance(extra, FieldOptions) and not _ALIASES.isdisjoint(extra.given)


class _Validator(Model):
    """One of the decorators that make a validator, with or without its arguments and function."""

    __slots__ = ()

    def call(self, vm: Interpreter, call: Call) -> Value:
        return self


for _name in ("field_validator", "model_validator", "root_validator", "validator"):
    TABLE[f"pydantic.{_name}"] = _Validator()


@TABLE.handles("pydantic.ConfigDict", "pydantic_settings.SettingsConfigDict")
def _config(vm: Interpreter, call: Call, /, **options: Value) -> Value:
    return call.more_named or Dict(options)


@TABLE.handles("pydantic.Field", "pydantic.PrivateAttr")
def _field(vm: Interpreter, call: Call, default: Value = ..., **options: Value) -> Value:
    return call.more_named or FieldOptions({"default": default, **options})


def _class_of_the_reply(method: Unknown) -> Class | None:
    """A chat model that is told to answer with a class gives an instance of it."""
    held = method.objects() if _FOR_A_REPLY.search(method.qualified_name) else ()
    classes = [each for each in held if isinstance(each, Class)]
    return classes[0] if len(classes) == 1 else None


def _reply(vm: Interpreter, call: Call, method: Unknown) -> Value:
    if (cls := _class_of_the_reply(method)) is None:
        return MISSING
    reply = vm.call_unknown(method, call)
    for name, annotation in (cls.body.annotations or {}).items():
        kind, _, is_optional = declared(vm, annotation, cls.body.enclosing)
        if isinstance(kind, LiteralType) and not (is_optional or is_validated(cls)):
            is_among = Test(reply.part(name).symbol, "in", kind.constants)
            vm.paths.known.assume(vm.heap, is_among, True)
    return reply


def _dump_of_a_reply(vm: Interpreter, call: Call, method: Unknown) -> Value:
    if any(call.values) or (cls := _class_of_the_reply(method)) is None:
        return MISSING
    dumped = vm.call_unknown(method, call)
    fields = inherited_fields(cls)
    return Dict({name: dumped.part(name) for name in fields}, at=call.whole) if fields else dumped


TABLE["*.invoke"] = TABLE["*.ainvoke"] = _reply
TABLE["*.model_dump"] = _dump_of_a_reply
TABLE["pydantic.BaseModel"] = _Model(reads_environment=False)
TABLE["pydantic_settings.BaseSettings"] = _Model(reads_environment=True)
