"""What a name stands for to a host that takes a workflow, a builder or a factory alike."""

from collections.abc import Callable
from typing import TypeVar

from wflint.evaluate.blind import blind_call, closure_of
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.library.context_managers import ManagerFactory
from wflint.evaluate.managers import enter
from wflint.evaluate.modules import module_at
from wflint.evaluate.state import Root
from wflint.evaluate.values import Value, alternatives
from wflint.source.file import Site

Result = TypeVar("Result")


def each_made_by(vm: Interpreter, name: str, use: Callable[[Value], Result]) -> list[Result]:
    """Gives `use` each value that a variable of the evaluated file may come to."""
    at = vm.entry_site
    variable = vm.attribute(module_at(vm, str(at.file.path)), name, at)

    def make() -> list[Result]:
        made = (each for option in alternatives(variable) for each in _called(vm, option, at))
        return [use(each.completed(vm) if isinstance(each, Model) else each) for each in made]

    with vm.afresh(Root(at, variable)):
        found = vm.try_out(make)
    return found if isinstance(found, list) else [use(found)]


def _called(vm: Interpreter, value: Value, at: Site) -> list[Value]:
    function = value.function if isinstance(value, ManagerFactory) else value
    if not closure_of(function):
        return [value]
    made = awaited(vm.call(value, blind_call(vm, function, at)))
    return alternatives(made if function is value else enter(vm, made, at))
