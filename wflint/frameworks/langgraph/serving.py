"""Graphs that a langgraph.json names. The platform makes them, and gives them a checkpointer."""

from collections.abc import Iterator

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import blind_call
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Interpreter, Model, Root
from wflint.evaluate.library.context_managers import ManagerFactory
from wflint.evaluate.managers import enter
from wflint.evaluate.modules import module_at
from wflint.evaluate.values import Unknown, Value, alternatives
from wflint.facts import Where
from wflint.facts.serving import OnPlatform
from wflint.facts.unknowns import NotFollowed
from wflint.frameworks.langgraph.graphs import Builder, Graph
from wflint.frameworks.langgraph.model import Runnable
from wflint.source.file import Site


def served(vm: Interpreter) -> Iterator[OnPlatform | NotFollowed]:
    for name, named_at in vm.program.served(str(vm.entry_site.file.path)):
        where, value = Where(named_at, (), vm.entry_site.file.path), as_served(vm, name)
        graphs = [each for each in value if isinstance(each, Runnable)]
        yield from (OnPlatform(where, each.reference) for each in graphs)
        if not graphs:
            lost = next((each for each in value if isinstance(each, Unknown)), None)
            why = lost.reason if lost and lost.at.text else "no graph is found under that name"
            source = (lost.at if lost else vm.entry_site).location()
            yield NotFollowed(
                where._replace(at=source), f'the served graph "{name}"', why, named_at
            )


def as_served(vm: Interpreter, name: str) -> list[Value]:
    """What a variable of the evaluated file comes to: a factory is called, a builder compiled."""
    at = vm.entry_site
    module = module_at(vm, str(at.file.path))

    def make() -> list[Value]:
        value = vm.attribute(module, name, at)
        made = (each for option in alternatives(value) for each in _called(vm, option, at))
        return [_compiled(vm, each) for each in made]

    with vm.afresh(Root(at, module.attribute(vm, name, at))):
        found = vm.try_out(make)
    return found if isinstance(found, list) else [found]


def _called(vm: Interpreter, value: Value, at: Site) -> list[Value]:
    if isinstance(value, Runnable | Builder) or not isinstance(value, Model):
        return [value]
    is_a_manager = isinstance(value, ManagerFactory)
    declared = value.function if isinstance(value, ManagerFactory) else value
    made = awaited(vm.call(value, blind_call(vm, declared, at)))
    return alternatives(enter(vm, made, at) if is_a_manager else made)


def _compiled(vm: Interpreter, value: Value) -> Value:
    if not isinstance(value, Builder):
        return value
    at = value.made_with.at
    return Graph(vm, Call(at, at), value, None)
