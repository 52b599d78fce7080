"""Methods of lists, sets and dicts. One that is not here makes its container unknown."""

from collections.abc import Callable

from wflint.evaluate import items, operators
from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import CHANGING_METHODS, Dict, List, note_growth, remembered
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.iterators import View
from wflint.evaluate.library.built_ins import pure
from wflint.evaluate.library.iteration import sort
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import MISSING, Gap, Object, Slice, Unknown, Value, first_gap

TABLE = Table()


def _method(kind: type, *names: str) -> Callable[[Callable[..., Value]], None]:
    """Registers a method. As `list.append(x, y)` it may be given any receiver at all."""

    def register(handler: Callable[..., Value]) -> None:
        for name in names:
            TABLE[f"builtins.{name}"] = _Checked(f"builtins.{name}", handler, kind)

    return register


class _Checked(Native):
    __slots__ = ("kind",)

    def __init__(self, name: str, handler: Callable[..., Value], kind: type) -> None:
        super().__init__(name, handler)
        self.kind = kind

    def call(self, vm: Interpreter, call: Call) -> Value:
        if (
            call.positional
            and isinstance(call.positional[0], self.kind)
            and not first_gap(call.positional)
        ):
            if self.name.rpartition(".")[2] in CHANGING_METHODS:
                vm.note_change(call.positional[0], call.at)
            return super().call(vm, call)
        return vm.call_unknown(None, call)


for _kind in (list, tuple):
    for _name in ("count", "index"):
        _qualified = f"builtins.{_kind.__name__}.{_name}"
        TABLE[_qualified] = pure(_qualified, getattr(_kind, _name))


@_method(List, "list.append")
def _append(vm: Interpreter, call: Call, target: List, item: Value, /) -> None:
    target.extend(vm, [item], call.whole)
    note_growth(vm, target, call)


@_method(List, "list.extend")
def _extend(vm: Interpreter, call: Call, target: List, more: Value, /) -> None:
    target.extend(vm, vm.iterate(more, call.whole), call.whole)
    note_growth(vm, target, call)


@_method(List, "set.add")
def _add(vm: Interpreter, call: Call, target: List, item: Value, /) -> None:
    target.replace(vm.heap, operators.distinct(vm, [*target.items, item], call.whole))


@_method(List, "list.insert")
def _insert(vm: Interpreter, call: Call, target: List, position: Value, item: Value, /) -> None:
    if position == 0:
        target.replace(vm.heap, [item, *vm.iterate(target, call.whole)])
    else:
        items.set_item(vm, target, Slice(position, position), (item,), call.whole)


@_method(List, "list.pop")
def _pop(vm: Interpreter, call: Call, target: List, position: Value = -1, /) -> Value:
    item = vm.item(target, position, call.whole)
    items.set_item(vm, target, position, MISSING, call.whole)
    return item


@_method(List, "list.remove")
def _remove(vm: Interpreter, call: Call, target: List, unwanted: Value, /) -> Value:
    for position, item in enumerate(vm.iterate(target, call.whole)):
        is_equal = operators.equals(vm, item, unwanted, call.whole)
        if isinstance(is_equal, Unknown):
            return vm.call_unknown(None, call)
        if is_equal:
            items.set_item(vm, target, position, MISSING, call.whole)
            return None
    return vm.fail(ValueError, call.whole)


@_method(List, "list.clear", "set.clear")
def _clear(vm: Interpreter, call: Call, target: List, /) -> None:
    target.replace(vm.heap, [])


@_method(List, "list.reverse")
def _reverse(vm: Interpreter, call: Call, target: List, /) -> None:
    target.replace(vm.heap, vm.iterate(target, call.whole)[::-1])


@_method(List, "list.sort")
def _sort(
    vm: Interpreter, call: Call, target: List, /, *, key: Value = None, reverse: Value = False
) -> None:
    target.replace(vm.heap, sort(vm, call, target, key=key, reverse=reverse).items)


def shallow_copy(vm: Interpreter, call: Call, original: List | Dict, /) -> Value:
    if isinstance(original, List):
        return List(vm.iterate(original, call.whole), is_set=original.is_set)
    vm.budget.spent += len(original.slots) // 20
    return Dict(dict(original.slots))


def deep_copy(vm: Interpreter, call: Call, value: Value, depth: int = 2) -> Value:
    """An unknown value stands for its own copy, unless it may be an object that is known."""
    if isinstance(value, Dict) and depth:
        vm.budget.spent += len(value.slots) // 4
        return Dict(
            {key: deep_copy(vm, call, each, depth - 1) for key, each in value.slots.items()}
        )
    if isinstance(value, List) and depth:
        vm.budget.spent += len(value.items) // 4
        copies = [deep_copy(vm, call, each, depth - 1) for each in value.items]
        return List(copies, is_set=value.is_set)
    is_opaque = isinstance(value, Unknown) and not isinstance(value, Model) and not value.objects()
    if is_opaque or not isinstance(value, Object | tuple):
        return value
    copy = vm.unknown(call.whole, "is a copy that is not followed")
    return copy.as_gap() if isinstance(value, Gap) else copy


_method(List, "list.copy", "set.copy")(shallow_copy)
_method(Dict, "dict.copy")(shallow_copy)


@_method(Dict, "dict.get")
def _get(vm: Interpreter, call: Call, target: Dict, key: Value, default: Value = None, /) -> Value:
    found = items.look_up(vm, target, key, default, call.whole)
    return remembered(vm, target, key, found, call.whole)


@_method(Dict, "dict.keys")
def _keys(vm: Interpreter, call: Call, target: Dict, /) -> Value:
    return View(target, lambda pair: pair[0])


@_method(Dict, "dict.items")
def _items(vm: Interpreter, call: Call, target: Dict, /) -> Value:
    return View(target, lambda pair: pair)


@_method(Dict, "dict.values")
def _values(vm: Interpreter, call: Call, target: Dict, /) -> Value:
    return View(target, lambda pair: pair[1])


@_method(Dict, "dict.update")
def _update(
    vm: Interpreter, call: Call, target: Dict, source: Value = (), /, **named: Value
) -> None:
    items.update(vm, target, source, call.whole)
    items.update(vm, target, Dict(named), call.whole)
    if call.more_named:
        target.overwrite_any(vm, call.more_named)


@_method(Dict, "dict.setdefault")
def _setdefault(
    vm: Interpreter, call: Call, target: Dict, key: Value, default: Value = None, /
) -> Value:
    value = items.look_up(vm, target, key, default, call.whole)
    items.set_item(vm, target, key, value, call.whole)
    return remembered(vm, target, key, value, call.whole)


@_method(Dict, "dict.pop")
def _pop_key(
    vm: Interpreter, call: Call, target: Dict, key: Value, default: Value = MISSING, /
) -> Value:
    value = items.look_up(vm, target, key, default, call.whole)
    items.set_item(vm, target, key, MISSING, call.whole)
    return value
