"""Pydantic's models and settings. What validation could change is unknown."""

import re
from collections.abc import Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call, Parameter
from wflint.evaluate.classes import Base, Class, Decorated, Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.library.container_methods import shallow_copy
from wflint.evaluate.library.records import (
    Constructor,
    Field,
    FieldOptions,
    as_dict,
    declared_fields,
    inherited_fields,
    install,
)
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import Object, Unknown, Value
from wflint.source.file import Site

TABLE = Table()

_CHANGES_FIELDS = re.compile(
    r"validator|model_post_init|alias|use_enum_values|str_to_|str_strip", re.IGNORECASE
)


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
        values = {}
        for name, field in self.fields.items():
            if self.is_validated:
                value = vm.unknown(
                    call.whole, f"may change `{name}` in a validator", call.named.get(name)
                ).as_lost()
            elif name in call.named:
                value = _coerced(vm, call, call.named[name], field)
            elif self.reads_environment:
                why = f"may take `{name}` from the environment"
                value = Unknown(call.whole, why, hash((call.positional[0].cls.name, name)))
            elif call.more_named or field.is_required:
                value = vm.unknown(call.whole, f"may be given any `{name}`", call.more_named)
            else:
                value = field.default(vm, call)
            values[name] = (
                shallow_copy(vm, call, value) if isinstance(value, List | Dict) else value
            )
        return values


def _coerced(vm: Interpreter, call: Call, value: Value, field: Field) -> Value:
    """A constant stays as it is only if the annotation names its type."""
    if value is None or isinstance(value, Object | tuple) or hasattr(type(value), "modelled_by"):
        return value
    if re.search(rf"(?i:{type(value).__name__})\b|\b(Literal|Any|object)\b", field.annotation):
        return value
    return vm.unknown(call.whole, f"converts `{field.name}` to another type").as_lost()


def _model_copy(vm: Interpreter, call: Call, model: Value, /, *, update: Value = None) -> Value:
    changes = Dict() if update is None else update
    if not isinstance(model, Instance) or not isinstance(changes, Dict) or changes.others:
        return vm.unknown(call.whole, "is a copy that is not followed", changes)
    twin = model.copy()
    twin.slots.update(changes.slots)
    return twin


def _model_validate(vm: Interpreter, call: Call, cls: Value, data: Value, /) -> Value:
    if not isinstance(data, Dict):
        return vm.unknown(call.whole, "is made from data that is not known", data)
    named = {key: value for key, value in data.slots.items() if isinstance(key, str)}
    return vm.call(cls, Call(call.at, call.whole, (), named, data.others))


class _Model(Base):
    __slots__ = ("reads_environment",)

    members: ClassVar[Mapping[str, Value]] = {
        "model_copy": Native("pydantic.BaseModel.model_copy", _model_copy),
        "model_dump": Native("pydantic.BaseModel.model_dump", as_dict),
        "model_validate": Decorated(
            "classmethod", Native("pydantic.BaseModel.model_validate", _model_validate)
        ),
    }

    def __init__(self, *, reads_environment: bool) -> None:
        self.reads_environment = reads_environment

    def derive_class(self, vm: Interpreter, cls: Class, at: Site) -> Value:
        if "__init__" in cls.slots or cls.has_unknown_base:
            return vm.unknown(at, "is a model that is set up in a way that is not followed")
        fields = inherited_fields(cls) | {each.name: each for each in declared_fields(cls)}
        is_validated = any(_CHANGES_FIELDS.search(each.whole.text) for each in cls.own_classes())
        install(
            cls,
            _ModelConstructor(
                fields, is_validated=is_validated, reads_environment=self.reads_environment
            ),
        )
        return cls


@TABLE.handles("pydantic.Field", "pydantic.PrivateAttr")
def _field(vm: Interpreter, call: Call, default: Value = ..., **options: Value) -> Value:
    return call.more_named or FieldOptions({"default": default, **options})


TABLE["pydantic.BaseModel"] = _Model(reads_environment=False)
TABLE["pydantic_settings.BaseSettings"] = _Model(reads_environment=True)
