"""Graphs that a langgraph.json names. The platform makes them, and gives them a checkpointer."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Unknown
from wflint.facts import Where
from wflint.facts.unknowns import NotFollowed
from wflint.frameworks.factories import each_made_by
from wflint.frameworks.langgraph.graphs import Graph
from wflint.frameworks.langgraph.model import Made, Runnable


def served(vm: Interpreter) -> Iterator[NotFollowed]:
    entry = vm.entry_site
    for name, at in vm.program.served(str(entry.file.path)):
        where, made = Where(at, (), at.path), each_made_by(vm, name, lambda value: value)
        graphs = [each for each in made if isinstance(each, Runnable)]
        for graph in graphs:
            is_compiled_there = (
                isinstance(graph, Graph) and graph.place.at == graph.builder.made_with.at
            )
            if is_compiled_there and not vm.is_own(graph.place):  # No other file has its facts.
                vm.events.append(Made(graph.place._replace(callers=(entry,)), graph))
        if not graphs:
            lost = next((each for each in made if isinstance(each, Unknown) and each.at.text), None)
            why = lost.reason if lost else f"{entry.file.path.name} has no graph of that name"
            source = lost.at.location() if lost else at
            yield NotFollowed(where, f'the served graph "{name}"', why, source)
