"""What front ends share whose agents and steps are made from options, and nested."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.places import Place
from wflint.evaluate.values import Value
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

Node = TypeVar("Node", bound=Hashable)


class Configured(Model):
    """It is made from options, to which code may assign later."""

    assigned: Cell

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        vm.heap.write(self.assigned, name, vm.unknown(at, "is assigned later"))
        vm.events.append(_Reassigned(unconditional_place(vm, at), self, name))
        super().assign(vm, name, value, at)


class _Reassigned(NamedTuple):
    place: Place
    owner: Configured
    option: str


def reassigned(vm: Interpreter) -> set[tuple[Configured, str]]:
    """The options that any root assigns to. The heap forgets a root's changes when it ends."""
    return {(each.owner, each.option) for each in vm.noted(_Reassigned)}


def positions(root: Node, children_of: Callable[[Node], Iterable[Node]]) -> dict[Node, int]:
    """Numbers the root and all that is below it, each once."""
    found, pending = {root: 0}, [root]
    for node in pending:
        for child in children_of(node):
            if child not in found:
                found[child] = len(found)
                pending.append(child)
    return found
