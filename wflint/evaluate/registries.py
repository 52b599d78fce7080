"""A container that a module or a class leaves empty is for others to fill, and not all are run."""

from wflint.evaluate.containers import Dict, List
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Unknown, Value


def open_registries(vm: Interpreter, holder: Cell) -> None:
    for name, value in list(holder.slots.items()):
        open_registry(vm, name, value)


def open_registry(vm: Interpreter, name: str, value: Value) -> None:
    at = vm.stack.root.at
    if isinstance(value, List | Dict) and value.truth(vm, at) is False:
        value.loosen(vm, Unknown(at, f"may be run after `{name}` is filled elsewhere", hash(name)))
