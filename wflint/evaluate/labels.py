"""What kind of message a call is given, as in `send({"type": "progress"})`."""

from collections.abc import Iterable

from wflint.effects.table import LABEL_KEYS
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Unknown, Value


def labels_of(vm: Interpreter, messages: Iterable[Value]) -> tuple[str, ...]:
    """Read them before the call, since unknown code may change a dict that it is handed."""
    found: list[Value] = []
    for message in messages:
        if isinstance(message, Dict):
            found += map(message.slots.get, LABEL_KEYS)
            parts: Iterable[Value] = message.slots.values()
        else:
            parts = (message,)
        if serialized := vm.memo.get(note_serialized):
            symbols = (each.symbol for each in parts if isinstance(each, Unknown))
            found += (label for symbol in symbols for label in serialized.get(symbol, ()))
    return tuple(each for each in found if isinstance(each, str))


def note_serialized(vm: Interpreter, messages: Iterable[Value], text: Unknown) -> None:
    if labels := labels_of(vm, messages):
        vm.memo.setdefault(note_serialized, {})[text.symbol] = labels
