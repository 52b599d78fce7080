"""Lists, sets and dicts."""

import copy
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

from wflint.evaluate.arguments import Call
from wflint.evaluate.budget import MAX_ITEMS
from wflint.evaluate.happenings import Growth
from wflint.evaluate.heap import Cell, Heap
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.sources import Reading, Sources
from wflint.evaluate.values import (
    MISSING,
    Comparison,
    Gap,
    Object,
    Unknown,
    Value,
    first_gap,
    is_same,
    join,
    possible_items,
    source_of,
)
from wflint.facts.values import FOR_EACH
from wflint.source.file import Site

Pair: TypeAlias = tuple[Value, Value]

CHANGING_METHODS = frozenset(
    {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "sort", "update"}
)

_CONTENT = "content"
_OTHER_KEYS = Object()


class ListVersion(Object):
    """What a list holds at one time: the start of a backing list that later ones may add to."""

    __slots__ = ("backing", "length")

    def __init__(self, backing: list[Value]) -> None:
        self.backing = backing
        self.length = len(backing)

    @property
    def items(self) -> list[Value]:
        return self.backing[: self.length]

    @staticmethod
    def of(content: Value) -> "ListVersion":
        assert isinstance(content, ListVersion)
        return content


def _marks_a_loop(value: Value) -> bool:
    access = value.access if isinstance(value, Gap) else None
    return access is not None and access.steps[-1:] == (FOR_EACH,)


class List(Cell, Model):
    """A list or a set. Its versions share one backing list, so that appending copies nothing."""

    __slots__ = ("is_set",)

    def __init__(self, items: Iterable[Value] = (), *, is_set: bool = False) -> None:
        super().__init__({_CONTENT: ListVersion(list(items))})
        self.is_set = is_set

    @property
    def items(self) -> list[Value]:
        return _items(self.slots[_CONTENT])

    def replace(self, heap: Heap, items: Iterable[Value]) -> None:
        heap.write(self, _CONTENT, ListVersion(list(items)))

    def extend(self, vm: Interpreter, items: Sequence[Value], at: Site) -> None:
        version = ListVersion.of(self.slots[_CONTENT])
        backing, length = version.backing, version.length
        if length + len(items) > MAX_ITEMS:
            if length and isinstance(backing[length - 1], Gap):
                return
            items = [vm.unknown(at, f"has over {MAX_ITEMS:,} items").as_gap()]
        if len(backing) != length:
            backing = backing[:length]
            vm.budget.spent += length // 20
        backing += items
        vm.budget.spent += len(items) // 20
        vm.heap.write(self, _CONTENT, ListVersion(backing))

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.method_of(self, "set" if self.is_set else "list", name, at)

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        return self.items

    def truth(self, vm: Interpreter, at: Site) -> bool | Unknown:
        return any_present(self.items)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        items = self.items
        if len(items) != 1 or not _is_lost(items[0]):
            self.replace(vm.heap, [gap_for(items, cause)])
        return items

    def parts(self) -> list[Value]:
        return self.items

    def loosen(self, vm: Interpreter, cause: Unknown) -> None:
        if not any(map(_is_lost, self.items[-1:])):
            self.extend(vm, [cause.as_gap()], cause.at)

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        """Keeps what all versions start and end with, around a gap."""
        versions = [_items(version) for version in values]
        head = _agreed(versions)
        tail = _agreed([version[len(head) :][::-1] for version in versions])[::-1]
        middle = [
            item for version in versions for item in version[len(head) : len(version) - len(tail)]
        ]
        return ListVersion([*head, *([gap_for(middle, cause)] if middle else []), *tail])

    def repeat(self, heap: Heap, key: Hashable, before: Value, cause: Unknown) -> None:
        items, earlier = self.items, _items(before)
        only_grew = len(_agreed([earlier, items])) == len(earlier)
        more = cause.as_gap()
        # They are not the items that were looped over, but the loops that made those count too.
        more.holds = [each for each in possible_items(cause.holds) if _marks_a_loop(each)]
        if source_of(cause):
            more.access = cause.access_to(FOR_EACH)
        self.replace(heap, [*items, more] if only_grew else [gap_for(items, cause)])


class Dict(Cell, Model):
    """Its slots are its entries. An entry whose value is a gap may not be there."""

    __slots__ = ("_order", "at", "factory")

    def __init__(
        self, slots: dict[Any, Value] | None = None, factory: Value = None, at: Site | None = None
    ) -> None:
        super().__init__(slots)
        self.at = at
        """Where it is written out, if it is."""
        self.factory = factory
        """Makes a missing entry, if this is a `defaultdict`."""
        self._order: dict[Any, None] = {}
        """The keys as they stood before removals, which another way through the code may undo."""

    def put(self, vm: Interpreter, key: Hashable, value: Value) -> None:
        """Removes the entry if `value` is MISSING."""
        if value is MISSING:
            vm.budget.spent += len(self.slots) // 20
            self._order |= dict.fromkeys(self.slots)
        elif key not in self.slots:
            self._order.pop(key, None)
        vm.heap.write(self, key, value)

    def note_read(self, vm: Interpreter, key: Value, at: Site) -> None:
        """Is told of each key that is looked up, for a subclass that keeps track."""

    def restore_order(self) -> None:
        if self._order:
            self.slots = {key: None for key in self._order if key in self.slots} | self.slots

    @property
    def others(self) -> Gap | None:
        """Set if there may be keys that are not known."""
        others = self.slots.get(_OTHER_KEYS)
        return others if isinstance(others, Gap) else None

    def entries(self) -> list[Pair | Gap]:
        """Pairs and gaps."""
        return [
            value if isinstance(value, Gap) else (key, value) for key, value in self.slots.items()
        ]

    def keys(self) -> list[Value]:
        return [value if isinstance(value, Gap) else key for key, value in self.slots.items()]

    def admit_others(self, heap: Heap, cause: Unknown) -> None:
        heap.write(self, _OTHER_KEYS, gap_for([self.others], cause))

    def overwrite_any(self, vm: Interpreter, cause: Unknown, *, may_remove: bool = False) -> None:
        """Allows for a write under a key that is not known."""
        vm.budget.spent += len(self.slots) // 4
        for key, value in list(self.slots.items()):
            if may_remove or isinstance(value, Gap):
                vm.heap.write(self, key, gap_for([value], cause))
            elif not isinstance(key, Unknown):
                vm.heap.write(self, key, join([value, cause], cause, key))
        self.admit_others(vm.heap, cause)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.method_of(self, "dict", name, at)

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        return self.keys()

    def truth(self, vm: Interpreter, at: Site) -> bool | Unknown:
        return any_present(self.keys())

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        values = list(self.slots.values())
        if self.others is None or not all(map(_is_lost, values)):
            self.overwrite_any(vm, cause, may_remove=True)
        return values

    def parts(self) -> list[Value]:
        return list(self.slots.values())

    def loosen(self, vm: Interpreter, cause: Unknown) -> None:
        if not _is_lost(self.others):
            self.admit_others(vm.heap, cause)

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        if any(value is MISSING or isinstance(value, Gap) for value in values):
            return gap_for(values, cause.derive(id(key)))
        return join(values, cause, id(key))

    def repeat(self, heap: Heap, key: Hashable, before: Value, cause: Unknown) -> None:
        if isinstance(key, Unknown):
            self.admit_others(heap, cause)
        else:
            super().repeat(heap, key, before, cause)


def note_growth(vm: Interpreter, cell: Cell, call: Call) -> None:
    frames, root = vm.stack.frames, vm.stack.root
    if frames and cell.born < frames[-1].scope.born:
        place = vm.branch_place(call.at)
        vm.happen(Growth(place, tuple(vm.enclosures), call, cell, cell.born < root.began))


def remembered(vm: Interpreter, container: Value, key: Value, found: Value, at: Site) -> Value:
    """Traces what is looked up in a container that earlier calls may have filled."""
    is_older = isinstance(container, List | Dict) and container.born < vm.stack.root.began
    is_open = is_older and isinstance(container, Model) and first_gap(container.parts())
    if is_open and type(found) in (Unknown, Comparison) and isinstance(found, Unknown):
        found = copy.copy(found)
        found.influences |= {reading := Reading("memory", at)}
        vm.memo[remembered, reading] = container, key
    return found


def look_ups_behind(vm: Interpreter, sources: Sources) -> list[Pair]:
    """The container and the key of each of the sources that is a remembered entry."""
    readings = sorted((each for each in sources if each.kind == "memory"), key=lambda x: x.order)
    return [vm.memo[remembered, each] for each in readings if (remembered, each) in vm.memo]


def is_remembered(value: Value) -> bool:
    return isinstance(value, Unknown) and any(each.kind == "memory" for each in value.influences)


def gap_for(items: Sequence[Value], cause: Unknown) -> Gap:
    """A gap that may hold any of `items`."""
    whole = cause.derive("gap", *[item for item in items if isinstance(item, Unknown)])
    gap = Gap(whole.at, whole.why, whole.symbol, whole.forks, items)
    gap.influences = whole.influences
    return gap


def unknowns_in(values: Iterable[Value]) -> list[Unknown]:
    """The unknown items of containers, whose conditions a result of them hangs on too."""
    containers = [value for value in values if isinstance(value, tuple | List | Dict)]
    inside = [each if isinstance(each, tuple) else each.parts() for each in containers]
    return [item for each in inside for item in each if isinstance(item, Unknown)]


def any_present(items: Sequence[Value]) -> bool | Unknown:
    """Whether there is at least one item."""
    if any(not isinstance(item, Gap) for item in items):
        return True
    gap = first_gap(items)
    if gap is None:
        return False
    return gap if len(items) == 1 else gap.derive("any", *items)


def _items(content: Value) -> list[Value]:
    return ListVersion.of(content).items


def _is_lost(value: Value) -> bool:
    return isinstance(value, Gap) and value.is_lost


def _agreed(versions: Sequence[Sequence[Value]]) -> list[Value]:
    """The items that all versions start with."""
    agreed = []
    for first, *others in zip(*versions, strict=False):
        if not all(first is other or is_same(first, other) for other in others):
            break
        agreed.append(first)
    return agreed
