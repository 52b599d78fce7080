"""Subscripts and unpacking."""

import enum
import operator
from collections.abc import Sequence

from wflint.evaluate import choices
from wflint.evaluate.arguments import Call
from wflint.evaluate.cases import part_of_each, texts_of
from wflint.evaluate.containers import Dict, List, Pair, gap_for, note_growth, remembered
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.outside import stored_parts
from wflint.evaluate.paths import Jump
from wflint.evaluate.plain import NotPlain, compute, to_key
from wflint.evaluate.reachable import influences_on
from wflint.evaluate.sources import ANY_ITEM, Reading, Stream
from wflint.evaluate.uses import is_of_a_stream
from wflint.evaluate.values import (
    MISSING,
    SCALARS,
    Choice,
    Comparison,
    External,
    Gap,
    Slice,
    Test,
    Unknown,
    Value,
    alternatives,
    first_gap,
    join,
    possible_items,
    source_of,
)
from wflint.source.file import Site

_MAX_CHOICES = 12


class Subscriptable(Model):
    """An object that answers `[key]` itself."""

    __slots__ = ()

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        raise NotImplementedError

    def contains(self, vm: Interpreter, key: Value, at: Site) -> bool | Unknown:
        return vm.unknown(at, "works on something other than plain data", self, key).as_lost()

    def put(self, vm: Interpreter, key: Value, value: Value, at: Site) -> None:
        """Deletes the item if `value` is MISSING."""
        vm.escape([self, value], vm.unknown(at, "is changed in a way that is not followed", key))


def get_item(vm: Interpreter, container: Value, key: Value, at: Site) -> Value:
    key = vm.paths.known.refine(key)
    if isinstance(container, Dict) and container.factory is not None:
        value = look_up(vm, container, key, vm.call(container.factory, Call(at, at)), at)
        value = remembered(vm, container, key, value, at)
        set_item(vm, container, key, value, at)
        return value
    if isinstance(container, Dict):
        return remembered(vm, container, key, look_up(vm, container, key, MISSING, at), at)
    if isinstance(container, tuple | List):
        return _from_sequence(vm, container, key, at)
    if isinstance(container, Subscriptable):
        return container.item(vm, key, at)
    if isinstance(key, Slice):
        return compute(vm, at, _cut, (container, *key.bounds))
    return compute(vm, at, operator.getitem, (container, key))


def look_up(vm: Interpreter, mapping: Dict, key: Value, default: Value, at: Site) -> Value:
    key = as_key(vm, key, at)
    mapping.note_read(vm, key, at)
    found = mapping.slots.get(key, MISSING)
    if found is MISSING and isinstance(key, Unknown):
        texts = texts_of(key)
        if texts and (default is not MISSING or all(each in mapping.slots for each in texts)):
            # The key may stand in for its own entry, as in `aliases.get(name, name)`.
            entries = [look_up(vm, mapping, e, e if default is key else default, at) for e in texts]
            return part_of_each(key, texts, entries)
        return _any_entry(vm, mapping, key, default, at)
    if found is MISSING:
        found = mapping.others or default
    elif found is None and _is_left_from_before(vm, mapping, key):
        why = "may have been filled by an earlier call"
        return Unknown(at, why, hash((why, id(mapping), key))).as_lost()
    if isinstance(found, Gap):
        vm.risks += 1
        return _perhaps(vm, found, found.derive("entry", key, default))
    return vm.fail(KeyError, at) if found is MISSING else found


def _is_left_from_before(vm: Interpreter, mapping: Dict, key: Value) -> bool:
    root = vm.stack.root
    is_older = root.function is not None and mapping.born < root.began
    return is_older and not vm.heap.has_written(mapping, key)


def _perhaps(vm: Interpreter, gap: Gap, unknown: Unknown) -> Value:
    """An unknown entry, which may be any object that is known to have been put there."""
    held = list(possible_items(gap.holds))
    vm.budget.spent += len(held) // 4
    objects = [each for each in held if _has_a_model(each)]
    return join([*objects, unknown], unknown.as_lost()) if objects else unknown


def _has_a_model(value: Value) -> bool:
    return any(isinstance(each, Model) for each in (value if isinstance(value, tuple) else [value]))


def gap_of(vm: Interpreter, iterable: Unknown, at: Site) -> Gap:
    """The items of an unknown value."""
    if isinstance(iterable, Choice):
        iterable, gap = choices.items(vm, iterable, at)
    else:
        gap = iterable.as_gap()
    gap.access = iterable.access_to(ANY_ITEM)
    vm.note_use(gap, "read", at)
    return gap


def as_key(vm: Interpreter, key: Value, at: Site) -> Value:
    """Something safe to hash that is equal for equal keys, or else an unknown."""
    if isinstance(key, tuple):
        try:
            return to_key(vm, key)
        except NotPlain:
            return vm.unknown(at, "is a key that is not followed", *key)
    if isinstance(key, Slice) or (isinstance(key, Model) and key.compares_by_value):
        return vm.unknown(at, "is a key that is not followed")
    return vm.paths.known.refine(key)


def _any_entry(vm: Interpreter, mapping: Dict, key: Unknown, default: Value, at: Site) -> Value:
    """Choosing settings by an unknown key is a condition like any other."""
    keys = mapping.keys()
    are_plain = len(keys) <= _MAX_CHOICES and all(
        isinstance(each, (*SCALARS, enum.Enum)) for each in keys
    )
    # With a default, it is a test for each key and a way for all else.
    is_a_switch = are_plain and bool(keys) and default is not MISSING and default is not None
    vm.note_use(key, "compared", at, tuple(keys) if is_a_switch else None)
    if not are_plain:
        vm.risks += 1
        unknown = vm.unknown(at, "is looked up by a key that is not known", key, mapping)
        made = [] if isinstance(default, List | Dict) else [default]  # As `setdefault` is given.
        return _perhaps(vm, gap_for([*mapping.parts(), *made], unknown), unknown)
    if default is MISSING and vm.paths.is_within("raise") and not isinstance(key, Comparison):
        # Whether a handler is reached hangs on the key, and is no condition of its own.
        is_there = Comparison(key, Test(key.symbol, "in", tuple(keys)))
        vm.paths.branch(is_there, key.at, lambda: None, lambda: vm.fail(KeyError, at))
    entries, forks = [], key.forks
    for each in keys:
        if isinstance(key, Comparison):
            is_chosen = Comparison(key, key.test, key.negated == bool(each))
        else:
            is_chosen = Comparison(key, Test(key.symbol, "in", (each,)))
        if (holds := vm.paths.decide(is_chosen)) is True:
            return mapping.slots[each]
        if holds is None:
            entries.append(mapping.slots[each])
            forks |= vm.paths.forks_for(is_chosen, key.at)
    if not entries and default is MISSING:
        if keys:
            raise Jump("raise", External(at, "builtins.KeyError"))
        return vm.fail(KeyError, at)
    entries += [default] * (default is not MISSING)
    return join(entries, Unknown(at, "is chosen by a key that is not known", key.symbol, forks))


def _from_sequence(
    vm: Interpreter, sequence: tuple[Value, ...] | List, key: Value, at: Site
) -> Value:
    items = vm.iterate(sequence, at)
    bounds = key.bounds if isinstance(key, Slice) else (key,)
    if isinstance(key, Comparison) and len(items) > 1 and not first_gap(items):
        return vm.paths.branch(key, at, lambda: items[1], lambda: items[0])
    if not all(isinstance(bound, int | None) for bound in bounds):
        return vm.unknown(at, "is at a position that is not known", *bounds, sequence).as_lost()
    counted = items
    if isinstance(key, int):
        counted = items[key:] if key < 0 else items[: key + 1]
    if gap := first_gap(counted):
        item = gap_for(items, gap).derive(bounds)
        if len(items) == 1 and isinstance(key, int) and source_of(gap):
            item.access = gap.access
        return item
    position = key.as_python() if isinstance(key, Slice) else key
    if not isinstance(position, int | slice):
        return vm.fail(TypeError, at)
    try:
        if isinstance(position, int):
            return items[position]
        found = items[position]
    except (IndexError, ValueError) as error:
        return vm.fail(type(error), at)
    return List(found) if isinstance(sequence, List) else tuple(found)


def set_item(vm: Interpreter, container: Value, key: Value, value: Value, at: Site) -> None:
    """Deletes the item if `value` is MISSING."""
    note_stored(vm, container, key, value, at)
    if isinstance(container, Dict):
        key = as_key(vm, key, at)
        if isinstance(key, Unknown) and key not in container.slots:
            container.overwrite_any(vm, key, may_remove=value is MISSING)
        if isinstance(key, Unknown) and is_of_a_stream(value):
            vm.note_use(value, "stored", at)  # What is read back from there is not known to be it.
        if isinstance(key, Unknown) and any(each.kind == "chance" for each in key.influences):
            note_growth(vm, container, Call(at, at, (value,)))
        container.put(vm, key, value)
    elif isinstance(container, Subscriptable):
        container.put(vm, key, value, at)
    elif isinstance(key, str) and (receivers := choices.receivers(vm, container, "__setitem__")):
        for each in receivers:
            set_item(vm, each, key, value, at)
    elif not (isinstance(container, List) and _set_in_list(vm, container, key, value, at)):
        if isinstance(key, str):
            vm.note_use(container, "edited", at, key)
        vm.escape(
            [container, value], vm.unknown(at, "is changed in a way that is not followed", key)
        )


def note_stored(vm: Interpreter, owner: Value, key: Value, value: Value, at: Site) -> None:
    if not isinstance(owner, Unknown):
        vm.note_change(owner, at)
    elif isinstance(key, str):
        part = owner.part(key)
        vm.note_change(part, at)
        if any(isinstance(each, Reading) for each in influences_on(value)):
            vm.heap.write(stored_parts(vm), part.symbol, value)
        for option in alternatives(value):
            vm.note_use(option, "stored", at, key)


def _set_in_list(vm: Interpreter, target: List, key: Value, value: Value, at: Site) -> bool:
    items = list(vm.iterate(target, at))
    position = key.as_python() if isinstance(key, Slice) else key
    if first_gap(items) or not isinstance(position, int | slice):
        return False
    try:
        if value is MISSING:
            del items[position]
        elif isinstance(position, slice):
            items[position] = vm.iterate(value, at)
        else:
            items[position] = value
    except (IndexError, TypeError, ValueError):
        return False
    target.replace(vm.heap, items)
    return True


def entries_of(vm: Interpreter, source: Value, at: Site) -> Sequence[Pair | Gap]:
    """The pairs and gaps of a dict, or of a list of pairs."""
    if isinstance(source, Dict):
        vm.budget.spent += len(source.slots) // 4
        return source.entries()
    vm.note_use(source, "spread", at)
    entries = vm.iterate(source, at)
    return [each if isinstance(each, Gap) else _as_pair(vm, each, at) for each in entries]


def _as_pair(vm: Interpreter, entry: Value, at: Site) -> Pair:
    key, value = unpack(vm, entry, 2, None, at)
    return key, value


def update(vm: Interpreter, target: Dict, source: Value, at: Site) -> None:
    for entry in entries_of(vm, source, at):
        if isinstance(entry, Gap):
            target.overwrite_any(vm, entry)
        else:
            set_item(vm, target, entry[0], entry[1], at)


def unpack(
    vm: Interpreter, value: Value, count: int, star: int | None, at: Site
) -> Sequence[Value]:
    """The values for `count` targets, of which the one at `star` takes the rest."""
    if isinstance(value, Choice) and star is None:
        options = [
            tuple(unpack(vm, each, count, None, at)) if is_of_a_stream(each) else each
            for each in alternatives(value)
        ]
        rows = [row for row in options if isinstance(row, tuple) and len(row) == count]
        if len(rows) == len(options) and not any(map(first_gap, rows)):
            whole = alternatives(value)
            return [part_of_each(value, whole, [row[n] for row in rows], n) for n in range(count)]
        if any(map(_has_a_model, rows)) and not any(map(first_gap, rows)):
            columns = ([*(row[n] for row in rows), value.derive(n)] for n in range(count))
            return [join(column, value.as_lost(), n) for n, column in enumerate(columns)]
    if isinstance(value, Unknown) and value.access and star is None:
        parts = [vm.item(value, position, at) for position in range(count)]
        stream, _, steps = value.access
        labels = stream.labels if isinstance(stream, Stream) and steps == (ANY_ITEM,) else ()
        if labels and count > 1 and isinstance(label := parts[-2], Unknown):
            vm.paths.known.assume(vm.heap, Test(label.symbol, "in", labels), True)
        return parts
    items = vm.iterate(value, at)
    fits = len(items) == count if star is None else len(items) >= count - 1
    if (gap := first_gap(items)) or not fits:
        source = gap_for(items, gap) if gap else vm.fail(ValueError, at)
        return [source.derive(position) for position in range(count)]
    if star is None:
        return items
    end = len(items) - (count - 1 - star)
    return [*items[:star], List(items[star:end]), *items[end:]]


def _cut(sequence: Sequence[object], *bounds: int | None) -> Sequence[object]:
    return sequence[slice(*bounds)]
