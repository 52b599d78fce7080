"""What front ends share whose agents and steps are made from options, and nested."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from typing import NamedTuple, TypeVar

from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.places import Place
from wflint.evaluate.values import Forks, Gap, Unknown, Value, possible_items, source_of
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

Node = TypeVar("Node", bound=Hashable)


class Configured(Model):
    """It is made from options, to which code may assign later."""

    assigned: Cell
    place: Place
    conditions: Forks
    """Those that it was made under."""

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        vm.heap.write(self.assigned, name, vm.unknown(at, "is assigned later"))
        vm.events.append(_Reassigned(unconditional_place(vm, at), self, name))
        super().assign(vm, name, value, at)


class _Reassigned(NamedTuple):
    place: Place
    owner: Configured
    option: str


def reassigned(vm: Interpreter) -> Set[tuple[Configured, str]]:
    """The options that any root assigns to. The heap forgets a root's changes when it ends."""
    return {(each.owner, each.option): None for each in vm.noted(_Reassigned)}.keys()


def positions(root: Node, children_of: Callable[[Node], Iterable[Node]]) -> dict[Node, int]:
    """Numbers the root and all that is below it, each once."""
    found, pending = {root: 0}, [root]
    for node in pending:
        for child in children_of(node):
            if child not in found:
                found[child] = len(found)
                pending.append(child)
    return found


def with_rounds(items: Iterable[Value]) -> Iterator[Value]:
    """The items of a list, each gap followed by the parts that a loop has put in it."""
    for item in items:
        yield item
        held = list(dict.fromkeys(_held_by(item))) if isinstance(item, Gap) else []
        # A gap may hold alternatives, and a condition on the item may hold for one item alone.
        # So only what each round makes under the same conditions counts.
        rounds = Counter((each.place, each.conditions) for each in held)
        yield from (each for each in held if rounds[each.place, each.conditions] > 1)


def _held_by(gap: Gap, depth: int = 4) -> Iterator[Configured]:
    for value in gap.holds:
        if isinstance(value, Configured):
            yield value
        elif isinstance(value, Gap) and depth:
            yield from _held_by(value, depth - 1)


def conditions_here(vm: Interpreter) -> Forks:
    assumptions, passed = vm.paths.circumstances()
    return frozenset([*passed, *(each.test for each in assumptions)])


def first_lost(values: Iterable[Value], library: str) -> Unknown | None:
    """The first that is known under no condition, and is not the library's own."""
    for value in values:
        options = list(possible_items([value]))
        if not any(isinstance(each, Model) for each in options):
            for each in options:
                if isinstance(each, Unknown) and not (
                    is_optional(each) or is_from(each, f"{library}.")
                ):
                    return each
    return None


def is_optional(item: Value) -> bool:
    """Whether it stands for known items that are there under a condition."""
    return isinstance(item, Gap) and bool(item.holds) and not item.is_lost


def is_from(value: Unknown, *prefixes: str) -> bool:
    """Whether a library has made it, whose names start with one of the prefixes."""
    is_given = source_of(value) is not None
    return not is_given and value.qualified_name.startswith(prefixes)
