"""Functions over iterables. An iterator's items are worked out at once."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from wflint.evaluate import items, loops, operators
from wflint.evaluate.arguments import Call
from wflint.evaluate.budget import MAX_ITEMS
from wflint.evaluate.containers import Dict, List, gap_for
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.iterators import OnePass
from wflint.evaluate.native import Native, Table
from wflint.evaluate.plain import TOO_LARGE, compute
from wflint.evaluate.values import MISSING, Gap, Unknown, Value, first_gap, source_of
from wflint.facts.values import REORDERED

TABLE = Table()


@TABLE.handles("builtins.list")
def _list(vm: Interpreter, call: Call, iterable: Value = (), /) -> Value:
    return List(vm.iterate(iterable, call.whole))


@TABLE.handles("builtins.iter")
def _iter(vm: Interpreter, call: Call, iterable: Value, /) -> Value:
    return iterable if isinstance(iterable, OnePass) else OnePass(vm.iterate(iterable, call.whole))


@TABLE.handles("builtins.tuple")
def _tuple(vm: Interpreter, call: Call, iterable: Value = (), /) -> Value:
    return tuple(vm.iterate(iterable, call.whole))


@TABLE.handles("builtins.set", "builtins.frozenset")
def _set(vm: Interpreter, call: Call, iterable: Value = (), /) -> Value:
    return List(
        operators.distinct(vm, list(vm.iterate(iterable, call.whole)), call.whole), is_set=True
    )


@TABLE.handles("builtins.dict", "collections.OrderedDict")
def _dict(vm: Interpreter, call: Call, source: Value = (), /, **named: Value) -> Value:
    result = Dict()
    items.update(vm, result, source, call.whole)
    items.update(vm, result, Dict(named), call.whole)
    if call.more_named:
        result.overwrite_any(vm, call.more_named)
    return result


@TABLE.handles("builtins.dict.fromkeys")
def _fromkeys(vm: Interpreter, call: Call, keys: Value, value: Value = None, /) -> Value:
    pairs = [key if isinstance(key, Gap) else (key, value) for key in vm.iterate(keys, call.whole)]
    return _dict(vm, call, tuple(pairs))


@TABLE.handles("builtins.reversed")
def _reversed(vm: Interpreter, call: Call, iterable: Value, /) -> Value:
    return OnePass(_reordered(each, each) for each in vm.iterate(iterable, call.whole)[::-1])


@TABLE.handles("builtins.enumerate")
def _enumerate(vm: Interpreter, call: Call, iterable: Value, start: Value = 0) -> Value:
    pairs, position = [], start
    for item in vm.iterate(iterable, call.whole):
        pairs.append(item if isinstance(item, Gap) else (position, item))
        step = item if isinstance(item, Gap) else 1
        position = operators.binary(vm, "Add", position, step, call.whole)
    return OnePass(pairs)


@TABLE.handles("builtins.zip")
def _zip(vm: Interpreter, call: Call, /, *iterables: Value, strict: Value = False) -> Value:
    rows: list[Value] = []
    columns = [vm.iterate(iterable, call.whole) for iterable in iterables]
    for row in zip(*columns, strict=False):
        if gap := first_gap(row):
            return OnePass([*rows, gap_for([item for column in columns for item in column], gap)])
        rows.append(row)
    return OnePass(rows)


@TABLE.handles("builtins.map")
def _map(vm: Interpreter, call: Call, function: Value, /, *iterables: Value) -> Value:
    return _starmap(
        vm,
        call,
        function,
        iterables[0] if len(iterables) == 1 else _zip(vm, call, *iterables),
        len(iterables) > 1,
    )


@TABLE.handles("itertools.starmap")
def _starmap(
    vm: Interpreter, call: Call, function: Value, rows: Value, spread: bool = True, /
) -> List:
    results = OnePass()

    def apply(row: Value) -> None:
        arguments = vm.iterate(row, call.whole) if spread else (row,)
        results.extend(vm, [vm.call(function, call.with_arguments(*arguments))], call.whole)

    loops.for_each(vm, rows, call.whole, apply)
    return results


@TABLE.handles("builtins.filter")
def _filter(vm: Interpreter, call: Call, keeps: Value, iterable: Value, /) -> Value:
    kept, at = OnePass(), call.whole

    def sift(item: Value) -> None:
        verdict = item if keeps is None else vm.call(keeps, call.with_arguments(item))
        vm.paths.branch(
            vm.truth(verdict, at), at, lambda: kept.extend(vm, [item], at), lambda: None
        )

    loops.for_each(vm, iterable, at, sift)
    return kept


@TABLE.handles("builtins.next")
def _next(vm: Interpreter, call: Call, iterator: Value, default: Value = MISSING, /) -> Value:
    if not isinstance(iterator, List):
        return vm.call_unknown(None, call)
    remaining = iterator.items
    vm.budget.spent += len(remaining) // 50
    if not remaining:
        return vm.fail(StopIteration, call.whole) if default is MISSING else default
    if isinstance(remaining[0], Gap):
        result = vm.unknown(call.whole, "takes an item that is not known", *remaining)
        if len(remaining) == 1 and source_of(remaining[0]):
            result.access = remaining[0].access
            return result
        vm.escape([iterator], result)
        return result
    iterator.replace(vm.heap, remaining[1:])
    return remaining[0]


@TABLE.handles("builtins.sorted")
def sort(
    vm: Interpreter, call: Call, iterable: Value, /, *, key: Value = None, reverse: Value = False
) -> List:
    values = vm.iterate(iterable, call.whole)
    order = _positions(vm, call, values, key, _sorted_positions, reverse)
    if isinstance(order, Unknown):  # All items are still there; only their order is lost.
        return List([_reordered(gap_for(values, order), next(iter(values), None))])
    return List([values[each] for each in vm.iterate(order, call.at) if isinstance(each, int)])


def _reordered(items: Value, original: Value) -> Value:
    """A gap that tells whose items it holds, and that they are out of their order."""
    if not (isinstance(items, Gap) and isinstance(original, Gap) and original.access):
        return items
    gap = items.as_gap()
    gap.access = original.access_to(REORDERED)
    return gap


def _sorted_positions(keys: Sequence[Any], reverse: bool) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)


def _positions(
    vm: Interpreter,
    call: Call,
    values: Sequence[Value],
    key: Value,
    choose: Callable[..., Any],
    *options: Value,
) -> Value:
    keys = list(values) if key is None else _starmap(vm, call, key, tuple(values), False).items
    # Pairs with different first items, such as a dict's, are ordered by those alone.
    firsts = [
        each[0]
        for each in keys
        if isinstance(each, tuple) and each and isinstance(each[0], str | int)
    ]
    if len(set(firsts)) == len(keys):
        keys = list(firsts)
    return compute(vm, call.whole, choose, (tuple(keys), *options))


def _extreme(name: str, function: Callable[..., Any]) -> Native:
    def position(keys: Sequence[Any]) -> Any:
        return function(range(len(keys)), key=keys.__getitem__)

    def handle(
        vm: Interpreter, call: Call, /, *given: Value, key: Value = None, default: Value = MISSING
    ) -> Value:
        values = vm.iterate(given[0], call.whole) if len(given) == 1 else given
        if not values and default is not MISSING:
            return default
        found = _positions(vm, call, values, key, position)
        return values[found] if isinstance(found, int) else found

    return Native(name, handle)


TABLE["builtins.min"] = _extreme("builtins.min", min)
TABLE["builtins.max"] = _extreme("builtins.max", max)


@TABLE.handles("builtins.sum")
def _sum(vm: Interpreter, call: Call, iterable: Value, /, start: Value = 0) -> Value:
    total = start
    for item in vm.iterate(iterable, call.whole):
        if vm.budget.is_spent:
            return vm.unknown(call.whole, TOO_LARGE)
        total = operators.binary(vm, "Add", total, item, call.whole)
    return total


@TABLE.handles("builtins.any")
def _any(vm: Interpreter, call: Call, iterable: Value, /) -> Value:
    return _some([vm.decide(item, call.whole) for item in vm.iterate(iterable, call.whole)])


@TABLE.handles("builtins.all")
def _all(vm: Interpreter, call: Call, iterable: Value, /) -> Value:
    truths = [vm.decide(item, call.whole) for item in vm.iterate(iterable, call.whole)]
    return operators.negate(_some([operators.negate(truth) for truth in truths]))


def _some(truths: Sequence[bool | Unknown]) -> bool | Unknown:
    doubts = [truth for truth in truths if isinstance(truth, Unknown)]
    if any(truth is True for truth in truths) or not doubts:
        return True in truths
    return operators.as_boolean(doubts[0] if len(doubts) == 1 else doubts[0].derive("any", *doubts))


@TABLE.handles("functools.reduce")
def _reduce(
    vm: Interpreter, call: Call, function: Value, iterable: Value, initial: Value = MISSING, /
) -> Value:
    values = [*([] if initial is MISSING else [initial]), *vm.iterate(iterable, call.whole)]
    if not values or first_gap(values):
        return vm.call_unknown(None, call)
    result = values[0]
    for value in values[1:]:
        result = vm.call(function, call.with_arguments(result, value))
    return result


@TABLE.handles("itertools.pairwise")
def _pairwise(vm: Interpreter, call: Call, iterable: Value, /) -> Value:
    members = vm.iterate(iterable, call.whole)
    if first_gap(members):
        return vm.unknown(call.whole, "has items that are not known", *members)
    return OnePass(itertools.pairwise(members))


@TABLE.handles("itertools.chain")
def _chain(vm: Interpreter, call: Call, /, *iterables: Value) -> Value:
    joined = OnePass()
    for iterable in iterables:
        joined.extend(vm, vm.iterate(iterable, call.whole), call.whole)
    return joined


@TABLE.handles("itertools.chain.from_iterable")
def _from_iterable(vm: Interpreter, call: Call, iterables: Value, /) -> Value:
    return _chain(vm, call, *vm.iterate(iterables, call.whole))


@TABLE.handles("itertools.product")
def _product(vm: Interpreter, call: Call, /, *iterables: Value) -> Value:
    columns = [vm.iterate(iterable, call.whole) for iterable in iterables]
    size = math.prod(map(len, columns))
    if size > MAX_ITEMS or any(map(first_gap, columns)):
        return vm.unknown(call.whole, "has items that are not known", *itertools.chain(*columns))
    vm.budget.spent += size // 4
    return OnePass(itertools.product(*columns))
