"""Asks a question at a terminal, one field at a time. The engine judges the whole answer."""

import contextlib
import importlib
import json
import math
from typing import Any, Final

from rich.console import Console

from wfengine.cli.fields import Field, as_typed
from wfengine.cli.terminal import plain, printable
from wfengine.running.runs import Question

NOTHING: Final[Any] = object()
"""No value, which is not the same as null."""

_CLEAR = "-"
_YES_NO = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


class Form:
    """Each method raises EOFError or KeyboardInterrupt if the person leaves."""

    def __init__(self, console: Console) -> None:
        self._console = console
        with contextlib.suppress(ImportError):  # It gives `input` line editing; Windows has none.
            importlib.import_module("readline")

    def fill(self, question: Question, rejected: Any = NOTHING) -> Any:
        """`rejected` is the last answer, which is offered again so that one field can be mended."""
        form = Field.for_answer_to(question)
        if form.type == "object" and "properties" in form.schema and not form.properties:
            input("Press Enter to go on: ")
            return {}
        return self._value("" if form.properties else "answer", form, rejected)

    def _value(self, label: str, field: Field, offered: Any) -> Any:
        if offered is NOTHING:
            offered = field.schema.get("default", NOTHING)
        if field.description:
            self._console.print(plain(f"\n{field.description}", "dim"))
        if field.properties:
            return self._object(label, field, offered)
        if item := field.item:
            return self._list(label, field, item, offered)
        return self._scalar(label, field, offered)

    def _object(self, label: str, field: Field, offered: Any) -> Any:
        values = offered if isinstance(offered, dict) else {}
        if field.is_nullable and not self._confirm(f"Fill in {label}?", bool(values)):
            return None
        may_skip = not (field.is_required or field.is_nullable or values)
        if may_skip and not self._confirm(f"Fill in {label}?", False):
            return NOTHING
        answer = {
            name: self._value(f"{label}.{name}" if label else name, each, values.get(name, NOTHING))
            for name, each in field.properties.items()
        }
        return {name: value for name, value in answer.items() if value is not NOTHING}

    def _list(self, label: str, field: Field, item: Field, offered: Any) -> Any:
        has_items = isinstance(offered, list) and bool(offered)
        if has_items and self._confirm(f"Keep {label} as {as_typed(offered)}?", True):
            return offered
        items: list[Any] = []
        while (value := self._item(f"{label} #{len(items) + 1}", item)) is not NOTHING:
            items.append(value)
        return items if items or has_items or field.is_required else offered

    def _item(self, label: str, item: Field) -> Any:
        if item.properties or item.item:
            is_wanted = self._confirm(f"Add {label}?", False)
            return self._value(label, item, NOTHING) if is_wanted else NOTHING
        return self._read(f"{label} ({item.noun}; blank to end)", item, NOTHING, may_be_blank=True)

    def _scalar(self, label: str, field: Field, offered: Any) -> Any:
        if offered is NOTHING and field.is_nullable and field.is_required:
            offered = None
        may_be_blank = offered is not NOTHING or not field.is_required
        if offered is NOTHING or offered is None or offered == "":
            prompt = f"{label} ({field.noun}{', optional' * may_be_blank})"
        else:
            clearing = f"; {_CLEAR} for none" * field.is_nullable
            prompt = f"{label} ({field.noun}{clearing}) [{as_typed(offered)}]"
        return self._read(prompt, field, offered, may_be_blank=may_be_blank)

    def _confirm(self, prompt: str, offered: bool) -> bool:
        return bool(self._scalar(prompt, Field.of({"type": "boolean"}), offered))

    def _read(self, prompt: str, field: Field, offered: Any, *, may_be_blank: bool) -> Any:
        while True:
            try:
                typed = input(printable(f"{prompt}: ", keep="")).strip()
                if typed == _CLEAR and field.is_nullable:
                    return None
                if typed:
                    return _parse(typed, field)
                if may_be_blank:
                    return offered
                raise ValueError(
                    "This needs an answer." + ' Type "" for no text.' * _is_text(field)
                )
            except ValueError as error:
                self._console.print(plain(str(error), "red"))


def _is_text(field: Field) -> bool:
    return field.type == "string" and not field.choices


def _parse(typed: str, field: Field) -> Any:
    """Raises ValueError with what to type instead."""
    if field.choices:
        return _choose(typed, field.choices)
    if _is_text(field):
        return "" if typed == '""' else typed
    with contextlib.suppress(KeyError, ValueError, RecursionError):
        match field.type:
            case "boolean":
                return _YES_NO[typed.lower()]
            case "integer":
                return int(typed)
            case "number":
                if math.isfinite(number := float(typed)):
                    return number
            case _:
                return json.loads(typed)
    examples = {"boolean": "yes or no", "integer": "a whole number", "number": "a number, like 2.5"}
    raise ValueError(f"Type {examples.get(field.type or '', 'JSON, with text in double quotes')}.")


def _choose(typed: str, choices: list[Any]) -> Any:
    """By its name or, for text, by the start of it in any case."""
    exact = [choice for choice in choices if as_typed(choice) == typed]
    alike = [choice for choice in choices if as_typed(choice).casefold() == typed.casefold()]
    begun = [c for c in choices if isinstance(c, str) and c.casefold().startswith(typed.casefold())]
    for matches in (exact, alike, begun):
        if len(matches) == 1:
            return matches[0]
    raise ValueError(f"Type one of: {', '.join(map(as_typed, choices))}.")
