"""Reads a JSON Schema as the fields of a form."""

import codecs
import json
import sys
from dataclasses import dataclass
from typing import Any

from wfengine.cli.terminal import printable
from wfengine.running.runs import Question

_SAMPLES: dict[str, Any] = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
_NOUNS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "yes/no"}


def as_json(value: Any, indent: int | None = None) -> str:
    """JSON that is as readable as the output's encoding allows, and that no terminal acts on."""
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    if printable(text) == text and codecs.lookup(sys.stdout.encoding).name == "utf-8":
        return text
    return json.dumps(value, indent=indent)


def as_typed(value: Any) -> str:
    """A value as a person would type it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else as_json(value)


@dataclass(frozen=True)
class Field:
    """A schema with its references followed, and `X | None` reduced to a nullable `X`."""

    schema: dict[str, Any]
    definitions: dict[str, Any]
    is_required: bool = True
    is_nullable: bool = False

    @classmethod
    def for_answer_to(cls, question: Question) -> "Field":
        """A form decides an approval's calls together, so it has no field for single ones."""
        schema = question.schema
        if question.kind == "approval":
            fields = {name: each for name, each in schema["properties"].items() if name != "calls"}
            schema = schema | {"properties": fields}
        return cls.of(schema)

    @classmethod
    def of(cls, schema: dict[str, Any]) -> "Field":
        return cls({}, schema.get("$defs", {}))._inner(schema)

    def _inner(self, given: Any, *, is_required: bool = True) -> "Field":
        schema = dict(given) if isinstance(given, dict) else {}  # `true` stands for any value.
        is_nullable = False
        followed = set()
        while True:
            if (reference := schema.pop("$ref", None)) and reference not in followed:
                followed.add(reference)
                schema = self.definitions.get(reference.rpartition("/")[2], {}) | schema
            elif options := schema.pop("anyOf", None):
                others = [option for option in options if option.get("type") != "null"]
                is_nullable |= len(others) < len(options)
                schema = self._either(others) | schema
            else:
                return Field(schema, self.definitions, is_required, is_nullable)

    def _either(self, options: list[dict[str, Any]]) -> dict[str, Any]:
        if len(options) == 1:
            return options[0]
        types = {str(option.get("type")) for option in options}
        if all("const" in option or "enum" in option for option in options):
            return {"enum": [value for each in options for value in self._inner(each).choices]}
        if types == {"integer", "number"}:
            return {"type": "number"}
        # This is how a Decimal is described, and as text it keeps every digit.
        return {"type": "string", "format": "number"} if types == {"number", "string"} else {}

    @property
    def type(self) -> str | None:
        given = self.schema.get("type")
        return given if isinstance(given, str) else None

    @property
    def description(self) -> str:
        return str(self.schema.get("description", ""))

    @property
    def choices(self) -> list[Any]:
        return [self.schema["const"]] if "const" in self.schema else self.schema.get("enum", [])

    @property
    def properties(self) -> dict[str, "Field"]:
        required = self.schema.get("required", ())
        return {
            name: self._inner(schema, is_required=name in required)
            for name, schema in self.schema.get("properties", {}).items()
        }

    @property
    def item(self) -> "Field | None":
        """Of a list; a tuple has none."""
        is_list = self.type == "array" and "prefixItems" not in self.schema
        return self._inner(self.schema.get("items")) if is_list else None

    @property
    def noun(self) -> str:
        """What to type."""
        if self.choices:
            return "/".join(map(as_typed, self.choices))
        return str(self.schema.get("format") or _NOUNS.get(self.type or "", "JSON"))

    def sample(self) -> Any:
        """A value of the right shape, for a person to edit."""
        if "default" in self.schema or self.is_nullable:
            return self.schema.get("default")
        if self.choices:
            return self.choices[0]
        if self.type == "object":
            return {
                name: field.sample()
                for name, field in self.properties.items()
                if field.is_required or "default" in field.schema
            }
        return _SAMPLES.get(self.type or "")
