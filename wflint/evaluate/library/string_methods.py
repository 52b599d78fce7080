"""Methods of strings."""

from collections.abc import Callable
from typing import Any

from wflint.evaluate import text
from wflint.evaluate.arguments import Call
from wflint.evaluate.budget import MAX_TEXT
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.library.built_ins import pure
from wflint.evaluate.native import Table
from wflint.evaluate.plain import require_room
from wflint.evaluate.uses import may_hold_an_answer
from wflint.evaluate.values import MISSING, Unknown, Value, first_gap

TABLE = Table()

# None of these gives a result much larger than its arguments.
_MODEST = """
    capitalize casefold count endswith find index isalnum isalpha isascii isdecimal isdigit
    isidentifier islower isnumeric isspace isupper lower lstrip partition removeprefix removesuffix
    rfind rpartition rsplit rstrip split splitlines startswith strip swapcase title upper
"""


def _padding(method: Callable[..., str]) -> Callable[..., str]:
    def pad(string: str, width: int, *fill: str) -> str:
        require_room(width, MAX_TEXT)
        return method(string, width, *fill)

    return pad


def _replace(string: str, old: str, new: str, count: int = -1) -> str:
    require_room(string.count(old) * len(new), MAX_TEXT)
    return string.replace(old, new, count)


def _encode(string: str, encoding: str = "utf-8", errors: str = "strict") -> bytes:
    """No codec is loaded by a name that checked code gives, so each is taken for UTF-8."""
    return string.encode(errors="replace")


_PURE: dict[str, Callable[..., Any]] = {
    **{name: getattr(str, name) for name in _MODEST.split()},
    **{name: _padding(getattr(str, name)) for name in ("center", "ljust", "rjust", "zfill")},
    "encode": _encode,
    "replace": _replace,
}
for _name, _function in _PURE.items():
    TABLE[f"builtins.str.{_name}"] = pure(f"builtins.str.{_name}", _function)


@TABLE.handles("builtins.str.format")
def _format(
    vm: Interpreter, call: Call, pattern: Value, /, *positional: Value, **named: Value
) -> Value:
    if not isinstance(pattern, str):
        return vm.call_unknown(None, call)
    return text.fill_braces(vm, pattern, positional, named, call.whole)


@TABLE.handles("builtins.str.join")
def _join(vm: Interpreter, call: Call, separator: Value, iterable: Value, /) -> Value:
    parts = vm.iterate(iterable, call.whole)
    if first_gap(parts):  # How many separators there are is not known.
        return vm.unknown(call.whole, "joins items that are not known", *parts)
    separated = [each for part in parts for each in (separator, vm.paths.known.refine(part))]
    return text.concatenate(vm, separated[1:], call.whole)


def _note_affixes(vm: Interpreter, call: Call, method: Unknown) -> Value:
    if may_hold_an_answer(method):
        given = call.positional[0] if len(call.positional) == 1 else None
        affixes = given if isinstance(given, tuple) else (given,)
        are_known = all(isinstance(each, str) for each in affixes)
        vm.note_use(method, "compared", call.whole, affixes if are_known else None)
    return MISSING


TABLE.update(dict.fromkeys(("*.endswith", "*.startswith"), _note_affixes))
