"""Iterators and the views of a dict, which unlike a list may give other items when read again."""

from collections.abc import Callable, Iterable, Sequence

from wflint.evaluate.containers import Dict, List, Pair
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Gap, Unknown, Value
from wflint.source.file import Site


class OnePass(List):
    """An iterator, whose items are worked out at once.

    A reader may stop early or be lazy itself, so what it leaves is unknown rather than empty.
    """

    __slots__ = ()

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        items = self.items
        if items:
            rest = vm.unknown(at, "uses up an iterator that is read again").as_lost()
            self.replace(vm.heap, [rest.as_gap()])
        return items

    def truth(self, vm: Interpreter, at: Site) -> bool | Unknown:
        return True


class View(List):
    """The keys, values or pairs that a dict has at the time of reading."""

    __slots__ = ("mapping", "pick")

    def __init__(self, mapping: Dict, pick: Callable[[Pair], Value]) -> None:
        super().__init__()
        self.mapping = mapping
        self.pick = pick

    @property
    def items(self) -> list[Value]:
        entries = self.mapping.entries()
        return [each if isinstance(each, Gap) else self.pick(each) for each in entries]

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        vm.budget.spent += len(self.mapping.slots) // 4
        return self.items

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.items  # A view cannot change its dict.
