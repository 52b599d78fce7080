"""Where a graph, or something that its pauses rest on, is lost."""

from collections.abc import Iterable, Iterator

from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import awaited, is_of_a_call_not_run, is_passed_over
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.sources import PARAMETER, TIME, Supplied
from wflint.evaluate.values import (
    Choice,
    External,
    Gap,
    Shared,
    Template,
    Unknown,
    Value,
    alternatives,
    possible_items,
    source_of,
)
from wflint.facts import Where
from wflint.facts.runs import Run
from wflint.facts.unknowns import Followed, NotFollowed
from wflint.facts.values import Entry, Items, Record, is_a_test_file, is_none, options
from wflint.findings import Location
from wflint.frameworks.actions import Asked
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.commands import Resumed
from wflint.frameworks.langgraph.graphs import Graph
from wflint.frameworks.langgraph.middleware import PolicyGiven
from wflint.frameworks.langgraph.model import FRAMEWORK, Made
from wflint.frameworks.langgraph.nodes import try_node
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.langgraph.tools import ToolNode
from wflint.frameworks.web.handlers import host_of, imports_a_host
from wflint.source.file import Site

_LIBRARIES = ("deepagents", "langchain", "langgraph")
_RECEIVER = "the graph that gets this answer"


def unknowns(vm: Interpreter) -> Iterator[NotFollowed | Followed]:
    """A test shows nothing of how the application runs, so it neither loses nor follows."""
    for place, made in vm.noted(Made):
        if vm.is_own(place) and not made.made_in.is_test:
            if isinstance(made, Graph):
                yield from _of_graph(made)
                yield _of_updates(vm, made)
            elif isinstance(made, Agent):
                yield from _of_agent(made)
    for place, policy in vm.noted(PolicyGiven):
        if vm.is_own(place) and not _is_a_test(vm):
            yield _verdict(place.at, "which tools need approval", _lost_policy(policy))
    for each in vm.noted(Invoked):
        if vm.is_own(each.place) and not each.fact.situation.entry.is_test:
            yield from _of_run(vm, each)
    for asked in vm.noted(Asked):
        is_in_a_run = asked.situation.entry.kind == "hosted" and asked.pause.framework == FRAMEWORK
        if is_in_a_run and vm.is_own(asked.place) and not _is_a_test(vm):
            # Several nodes may share a helper that pauses, so this is the call in the node.
            call = next(iter(asked.place.callers[1:]), asked.place.at)
            yield _verdict(call, "what is done before this pause", _passed_over(asked))
    for resumed in vm.noted(Resumed):
        at = resumed.fact.where.at
        if not (resumed.is_sent or resumed.fact.situation.entry.is_test):
            yield NotFollowed(_own(at), _RECEIVER, "no run is seen to take it", at, is_shared=True)


def _of_graph(graph: Graph) -> Iterator[NotFollowed | Followed]:
    for node in graph.nodes.values():
        yield _part(node.place.at, f'node "{node.name}"', _lost(node.action))
        if isinstance(node.action, ToolNode):
            yield _part(node.action.place.at, "a tool", _lost_among(node.action.given))
    for router in graph.routers:
        yield _part(router.place.at, f'the router after "{router.source}"', _lost(router.function))
    # A gap with no place only allows for the module's functions, which are run in their turn.
    added = (each for each in graph.added if not isinstance(each, Unknown) or each.at.text)
    yield _part(graph.place.at, "a node or an edge", _lost_among(added))


def _is_a_test(vm: Interpreter) -> bool:
    return is_a_test_file(vm.entry_site.file.path)


def _of_updates(vm: Interpreter, graph: Graph) -> NotFollowed | Followed:
    """Once for a graph, since a limit that is reached passes over all the nodes after it."""
    trials = (try_node(vm, each.action, each.place.at).trial for each in graph.nodes.values())
    returned = (each for trial in trials for each in alternatives(awaited(trial.returned)))
    lost = next(filter(is_of_a_call_not_run, returned), None)
    return _verdict(graph.place.at, "what each node writes", lost)


def _passed_over(asked: Asked) -> Unknown | None:
    calls = (each.happening for each in asked.before if isinstance(each.happening, OutsideCall))
    return next(filter(is_passed_over, (each.result for each in calls)), None)


def _of_agent(agent: Agent) -> Iterator[NotFollowed | Followed]:
    at = agent.place.at
    yield _part(at, "a tool", _lost_among(agent.tools.given))
    yield _part(at, "a middleware", _lost_among(agent.middleware))
    yield _part(at, "a subagent", _lost_among(agent.given_subagents))


def _lost_policy(policy: Value) -> Unknown | None:
    known = [each for each in alternatives(policy) if isinstance(each, Dict)]
    keys = (key for each in known for key in (*each.slots, each.others))
    return next(filter(None, map(_lost, keys if known else [policy])), None)


def _of_run(vm: Interpreter, invoked: Invoked) -> Iterator[NotFollowed | Followed]:
    run, at = invoked.fact, invoked.place.at
    if not run.takes_input:
        return
    yield from (Followed(_own(each), _RECEIVER) for each in _commands(run))
    yield _verdict(at, "the graph", invoked.receiver)
    if invoked.runnable is None:
        return
    config, entry = invoked.config, run.situation.entry
    thread = config.entries.get("thread_id", config.others)
    is_a_resume = run.answers or any(map(is_none, options(run.input)))
    if is_a_resume:
        yield from _of_its_caller(vm, at, entry)
        yield _verdict(at, "the checkpointer", _lost(invoked.runnable.checkpointer))
    # Whether users share a thread rests on that of every request.
    if entry.is_request and not run.store.is_absent:
        lost = _lost_thread(thread, entry) or _made_unseen(thread) or _left_by_middleware(thread)
        yield _verdict(at, "the thread", lost)
    elif is_a_resume:
        lost = _lost_thread(thread, entry) if _has_callers(vm, entry) else None
        yield _verdict(at, "the thread", lost)


def _of_its_caller(vm: Interpreter, at: Site, entry: Entry) -> Iterator[NotFollowed | Followed]:
    """What lasts, and what users share, is only judged on the way from a handler."""
    part, where = "which handler leads to this resume", _own(at.location())
    if entry.kind != "function" or entry.host or entry.is_command or entry.is_queued:
        yield Followed(where, part)
    elif imports_a_host(vm.program.parsed(str(entry.at.path))) and not _has_callers(vm, entry):
        yield NotFollowed(where, part, f"nothing is seen to call `{entry.name}`", entry.at, True)


def _has_callers(vm: Interpreter, entry: Entry) -> bool:
    """If not, the project has nothing more to show of a function's arguments."""
    own = str(entry.at.path), entry.name
    return entry.kind != "function" or any(each != own for each in vm.program.users(entry.name))


def _commands(run: Run) -> Iterator[Location]:
    for given in options(run.input):
        items = given.items if isinstance(given, Items) else (given,)
        yield from (each.at for each in items if isinstance(each, Record))


def _lost(value: Value) -> Unknown | None:
    """Unless it is known under some condition, or is a library's own."""
    found = alternatives(value)
    if any(isinstance(each, Model) for each in found):
        return None
    return next((each for each in found if isinstance(each, Unknown) and _is_own(each)), None)


def _is_own(value: Unknown) -> bool:
    is_given = source_of(value) is not None
    return is_given or not value.qualified_name.startswith(_LIBRARIES)


def _lost_among(items: Iterable[Value]) -> Unknown | None:
    each_item = (each for each in possible_items(items) if not _is_optional(each))
    return next(filter(None, map(_lost, each_item)), None)


def _is_optional(item: Value) -> bool:
    """Whether it stands for known items that are there under a condition."""
    return isinstance(item, Gap) and bool(item.holds) and not item.is_lost


def _lost_thread(thread: Value, entry: Entry) -> Unknown | None:
    """One that comes from the request, or from any library, is as known as a thread can be."""
    is_called_by_a_host = entry.is_request or entry.kind == "hosted" or bool(entry.decorators)

    def is_lost(value: Value) -> bool:
        if isinstance(value, Template):
            return any(map(is_lost, value.pieces))
        if not isinstance(value, Unknown):
            return False
        if is_of_a_call_not_run(value):
            return True
        if value.influences:
            return not is_called_by_a_host and all(e.kind == PARAMETER for e in value.influences)
        return value.is_lost and not (value.access and value.access.name)

    found = [each for each in alternatives(thread) if each is not None]
    return (
        found[0] if found and all(map(is_lost, found)) and isinstance(found[0], Unknown) else None
    )


def _made_unseen(thread: Value) -> Unknown | None:
    """One that is not seen to be made from anything of the user's, and so may be anyone's."""
    parts = thread.pieces if isinstance(thread, Template) else (thread,)
    unseen = [
        each
        for each in parts
        if isinstance(each, Unknown)
        and not isinstance(each, Shared | Choice | External)
        and not (each.sources or host_of(each.qualified_name))
        and all(source.kind in ("clock", TIME) for source in each.influences)
    ]
    return unseen[0] if len(unseen) == len(parts) else None


def _left_by_middleware(thread: Value) -> Unknown | None:
    """An attribute of a request's `state` that nothing is seen to set."""
    if not (isinstance(thread, Unknown) and thread.access):
        return None
    source, _, steps = thread.access
    if type(source) is not Supplied or steps[:-1] != ("state",):
        return None
    return Unknown(thread.at, f"gets `state.{steps[-1]}` from code that is not followed", 0)


def _part(at: Site, part: str, lost: Unknown | None) -> NotFollowed | Followed:
    verdict = _verdict(at, part, lost)
    return verdict._replace(needs_a_pause=True) if isinstance(verdict, NotFollowed) else verdict


def _verdict(at: Site, part: str, lost: Unknown | None) -> NotFollowed | Followed:
    where = _own(at.location())
    if lost is None:
        return Followed(where, part)
    return NotFollowed(where, part, lost.reason, lost.at.location(), is_shared=True)


def _own(at: Location) -> Where:
    """It is shown at its own place, whichever file led there."""
    return Where(at, (), at.path)
