"""Graphs that the project leaves to others to run: to a platform, or to an installed server."""

from collections.abc import Iterator

from wflint.evaluate.containers import Dict, List
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Gap, Unknown, Value, alternatives
from wflint.evaluate.wording import where
from wflint.facts import Where
from wflint.facts.serving import HandedOver, ServedAs
from wflint.facts.unknowns import NotFollowed
from wflint.frameworks.factories import each_made_by
from wflint.frameworks.langgraph.graphs import Graph
from wflint.frameworks.langgraph.model import Escaped, Made, Runnable
from wflint.frameworks.langgraph.savers import store_of

_SERVERS = frozenset(
    {"ag_ui_langgraph.LangGraphAgent", "ag_ui_langgraph.agent.LangGraphAgent"}
    | {"copilotkit.LangGraphAGUIAgent", "copilotkit.langgraph_agui_agent.LangGraphAGUIAgent"}
    | {
        f"langchain_azure_ai.agents.hosting.{kind}HostServer"
        for kind in ("Invocations", "Responses")
    }
)


def served(vm: Interpreter) -> Iterator[ServedAs | NotFollowed]:
    """Those that a langgraph.json names. The platform makes them, and gives them a checkpointer."""
    entry = vm.entry_site
    for name, at in vm.program.served(str(entry.file.path)):
        listed, made = Where(at, (), at.path), each_made_by(vm, name, lambda value: value)
        graphs = [each for each in made if isinstance(each, Runnable)]
        for graph in graphs:
            yield ServedAs(listed, graph.reference)
            is_compiled_there = (
                isinstance(graph, Graph) and graph.place.at == graph.builder.made_with.at
            )
            if is_compiled_there and not vm.is_own(graph.place):  # No other file has its facts.
                vm.events.append(Made(graph.place._replace(callers=(entry,)), graph))
        if not graphs:
            lost = next((each for each in made if isinstance(each, Unknown) and each.at.text), None)
            why = lost.reason if lost else f"{entry.file.path.name} has no graph of that name"
            source = lost.at.location() if lost else at
            yield NotFollowed(listed, f'the served graph "{name}"', why, source)


def handed_over(vm: Interpreter) -> Iterator[HandedOver]:
    for place, runnable, following in vm.noted(Escaped):
        made = next(iter(following), None)
        if (
            vm.is_own(place)
            and isinstance(made, OutsideCall)
            and made.call.whole == place.at
            and _may_run(made, runnable)
        ):
            store = store_of(vm, runnable.checkpointer)
            name = made.name.removesuffix(".__init__")
            callee = name if name[:1].isalpha() else made.call.at.excerpt()
            yield HandedOver(where(vm, place), runnable.reference, store, callee, name in _SERVERS)


def _may_run(made: OutsideCall, runnable: Runnable) -> bool:
    """An object that only holds a workflow is passed on for many other reasons."""
    only_looks = made.name.startswith(("builtins.", "IPython.")) or made.effect.kind == "log"
    given = [each for each in made.call.values if isinstance(each, List | Dict)]
    # The call has just left a gap in place of each item.
    gaps = (part for each in given for part in each.parts() if isinstance(part, Gap))
    values = (*made.call.values, *(held for gap in gaps for held in gap.holds))
    graphs = (found for found in map(alternatives, values) if all(map(_is_a_graph_or_none, found)))
    return not only_looks and any(each is runnable for found in graphs for each in found)


def _is_a_graph_or_none(value: Value) -> bool:
    return value is None or isinstance(value, Runnable)
