"""Finds the pauses that are reached while no graph runs, where they only raise."""

from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.pauses import PauseInAThread
from wflint.facts.unknowns import NotFollowed
from wflint.facts.values import Constant
from wflint.facts.workflows import HostedFunction, PlainFunction, ToolDefined
from wflint.findings import Location
from wflint.rules.queries.pausing import is_answered, own_runs, runs_that_may_be_of
from wflint.rules.queries.serving import may_be_served
from wflint.rules.queries.state import parts_of
from wflint.rules.queries.workflows import workflows_outside_tests


def pauses_in_a_run(facts: Facts) -> set[Location]:
    return {each.where.at for each in facts.of(Asking) if each.situation.entry.kind == "hosted"}


def askings_outside_a_run(facts: Facts) -> list[tuple[Asking, bool]]:
    """Each with whether that is certain."""
    hosted = {each.where.at for each in facts.of(HostedFunction)}
    stranded = {each.pause.at for each in facts.of(PauseInAThread)}
    found = []
    for asking in facts.of(Asking):
        at, entry = asking.where.at, asking.situation.entry
        if asking.framework != "langgraph" or not asking.answer or at in stranded:
            continue
        if entry.kind == "hosted" or entry.at in hosted or entry.is_test:
            continue
        is_a_handler = entry.is_request and bool(entry.decorators or entry.kind == "module")
        if is_a_handler or entry.is_script:
            # A helper that graphs use too may be given only what it does not ask about.
            is_shared = at in facts.derived(pauses_in_a_run)
            found.append((asking, not (is_shared and asking.conditions)))
        elif at not in facts.derived(pauses_in_a_run) and _comes_before_a_root_run(facts, asking):
            found.append((asking, False))
    return found


def pauses_never_in_a_run(facts: Facts) -> set[Location]:
    outside = {each.where.at for each, _ in facts.derived(askings_outside_a_run)}
    return outside - facts.derived(pauses_in_a_run)


def replayed_askings(facts: Facts) -> list[Asking]:
    """All but those that only raise, and those whose node is not run again."""
    outside = [each for each, _ in facts.derived(askings_outside_a_run)]
    never = facts.derived(pauses_never_in_a_run)
    # A helper on such a way may also have been run as a root, without its caller.
    ways = {
        (*each.where.callers[n:], each.where.at)
        for each in outside
        for n in range(1, len(each.where.callers) + 1)
    }

    def only_raises(asking: Asking) -> bool:
        where, entry = asking.where, asking.situation.entry
        is_on_such_a_way = entry.kind != "hosted" and (*where.callers[1:], where.at) in ways
        return where.at in never or (is_on_such_a_way and entry.at not in hosted)

    hosted = {each.where.at for each in facts.of(HostedFunction)}
    replaced = _pauses_of_replaced_nodes(facts)
    askings = (each for each in facts.of(Asking) if each.where.at not in replaced)
    return [each for each in askings if not only_raises(each)]


def replayed_askings_in_use(facts: Facts) -> list[Asking]:
    """Without those of tests, and of functions and tools that nothing calls."""
    unused = _unused_functions(facts)
    idle = _pauses_of_idle_tools(facts)
    askings = (each for each in facts.derived(replayed_askings) if each.where.at not in idle)
    entries = ((each, each.situation.entry) for each in askings)
    return [each for each, entry in entries if not entry.is_test and entry.at not in unused]


def _pauses_of_idle_tools(facts: Facts) -> set[Location]:
    """All the workflows of the project are known, and none of them is given these tools."""
    workflows = workflows_outside_tests(facts)
    if not workflows or any(each.needs_a_pause for each in facts.of(NotFollowed)):
        return set()
    given = {part.name for each in workflows for part in parts_of(each)}
    given.update(name for each in workflows for agent in each.subagents for name in agent.tools)
    with_a_graph = {each.where.at.path for each in workflows}
    idle = {
        each.where.at
        for each in facts.of(ToolDefined)
        if each.name not in given and each.where.at.path not in with_a_graph
    }
    hosted = [each.where for each in facts.of(Asking) if each.situation.entry.kind == "hosted"]
    used = {each.at for each in hosted if idle.isdisjoint(each.callers[:1])}
    return {each.at for each in hosted} - used


def _unused_functions(facts: Facts) -> set[Location]:
    """A project without a graph may be a library of nodes."""
    workflows = workflows_outside_tests(facts)
    if not workflows:
        return set()
    # Beside a graph, such a function is most likely a node that is about to be added.
    with_a_graph = {each.where.at.path for each in workflows}
    hosted = {each.where.at for each in facts.of(HostedFunction)}
    unused = {
        (each.where.at.path, each.name): each
        for each in facts.of(PlainFunction)
        if each.where.at.path not in with_a_graph and each.where.at not in hosted
    }
    while used := [key for key, each in unused.items() if not each.users <= unused.keys()]:
        for key in used:
            del unused[key]
    return {each.where.at for each in unused.values()}


def _pauses_of_replaced_nodes(facts: Facts) -> set[Location]:
    """No answer is ever sent to them. Instead, an update of the state stands in for their node."""
    replaced, others = set[Location](), set[Location]()
    for workflow in workflows_outside_tests(facts):
        runs = runs_that_may_be_of(facts, workflow)
        named = [run.options.get("as_node") for run in runs if run.verb == "update"]
        is_by_updates = (
            bool(named)
            and all(named)
            and not (is_answered(facts, workflow) or may_be_served(facts, workflow))
        )
        for node in workflow.nodes:
            if node.pause:
                is_replaced = is_by_updates and Constant(node.name) in named
                (replaced if is_replaced else others).add(node.pause.at)
    # A node names only the first of its pauses.
    askings, replaced = facts.of(Asking), replaced - others
    functions = {each.situation.entry for each in askings if each.where.at in replaced}
    return {each.where.at for each in askings if each.situation.entry in functions} - others


def _comes_before_a_root_run(facts: Facts, asking: Asking) -> bool:
    """A function that goes on to start a graph on its own thread is a caller, not a node."""
    runs = [
        run
        for run in facts.derived(own_runs)
        if run.situation.entry == asking.situation.entry and run.thread is not None
        if run.where.callers == asking.where.callers
    ]
    return bool(runs) and all(run.where.at > asking.where.at for run in runs)
