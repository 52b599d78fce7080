"""Tries every function that LangGraph would call, so that the rules can read what happens."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.frameworks.langgraph.graphs import Added, Compiled, Graph, trial_of
from wflint.frameworks.langgraph.model import Hosted
from wflint.frameworks.pausing import Trial, try_function


def own_graphs(vm: Interpreter) -> list[Graph]:
    """Those that the checked file has a hand in. Any other is its own file's concern."""
    return [graph for place, graph in vm.noted(Compiled) if _is_own(vm, place)]


def _is_own(vm: Interpreter, place: Place) -> bool:
    return any(site.file is vm.entry_site.file for site in (place.at, *place.callers))


def trials(vm: Interpreter) -> list[Trial]:
    """Call it before reading events, since a node's are noted only when it is tried."""
    return list({id(trial): trial for trial in _trials(vm)}.values())


def _trials(vm: Interpreter) -> Iterator[Trial]:
    for graph in own_graphs(vm):
        graph.pauses(vm)
        yield from (trial_of(vm, node) for node in graph.layout.nodes.values())
    # A builder may be left for another file, or a server, to compile.
    yield from (trial_of(vm, node) for place, node in vm.noted(Added) if _is_own(vm, place))
    for place, function, _ in vm.noted(Hosted):
        if place.at.file is vm.entry_site.file:
            yield try_function(vm, function, place.at)
