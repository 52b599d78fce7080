"""Makes facts of the agents and runs that `agents` describes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from wflint.effects import effect_of
from wflint.effects.table import KNOWN
from wflint.evaluate.blind import closure_of
from wflint.evaluate.exceptions import caught_by
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.evaluate.scopes import Deferred
from wflint.evaluate.sources import ANY_ITEM, Source, Steps, Use
from wflint.evaluate.state import Root
from wflint.evaluate.values import External, Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts import Fact, Where
from wflint.facts.actions import Prompts
from wflint.facts.agents import AgentMade, AgentRun, Fate, PauseInMemory, Sight
from wflint.facts.pauses import InnerRun
from wflint.facts.unknowns import Followed, NotFollowed
from wflint.facts.values import Entry
from wflint.findings import Location
from wflint.frameworks.agent_tools import Stop, first_stop, own_pauses, own_trials
from wflint.frameworks.agents import Agent, Made, Ran, Tool
from wflint.frameworks.histories import turns_of_histories
from wflint.frameworks.pausing import try_function
from wflint.frameworks.prompts import prompts_among, prompts_together
from wflint.frameworks.sessions import turns
from wflint.source import syntax
from wflint.source.file import Site

_MAKES_TEXT = ("dataclasses.", "json.")
_PROMPTS = frozenset(name for row in KNOWN if row.kind == "prompt" for name in row.calls.split())
_SHARE_IT = "keep the paused run in a database that all workers share"


class Results(NamedTuple):
    """How a framework's results show a pause."""

    framework: str
    shows_pause: Callable[[Use], bool]
    holds_pause: Callable[[Steps], bool]
    """Whether the part that these steps lead to has the pause in it."""
    how_to_look: str
    how_to_pass_on: str
    errors: tuple[str, ...] = ()
    """The exceptions that a tool pauses with."""
    resumed_from: tuple[str, ...] = ()
    """The parts of a result that the caller has to keep, if the framework keeps nothing."""


def facts_of_agents(vm: Interpreter, results: Results) -> Iterator[Fact]:
    framework = results.framework
    yield from _inner_runs(vm, results)
    for ran in vm.noted(Ran):
        is_outer = ran.situation.entry.kind != "hosted"
        if ran.framework == framework and vm.is_own(ran.place) and is_outer:
            yield from _run(vm, ran, results)
            if ran.situation.entry.is_request and _is_only_in_memory(ran, results):
                yield from in_memory(vm, ran, ran.place, "result", "kept", _SHARE_IT)
    for place, tool, is_in_a_test in vm.noted(Made):
        if tool.framework != framework or not isinstance(tool, Agent):
            continue
        if vm.is_own(place):
            yield _made(vm, tool)
            yield from () if is_in_a_test else (_tools_followed(tool),)
        yield from () if is_in_a_test else _prompts(vm, tool)  # This file may add a tool to it.
    yield from turns(vm, framework)
    yield from turns_of_histories(vm, framework)
    yield from prompts_together(vm)


def _inner_runs(vm: Interpreter, results: Results) -> Iterator[InnerRun]:
    for tool, trial in own_trials(vm, results.framework):
        runs = [each for each in trial.events if isinstance(each, Ran)]
        decided = [
            each.agent
            for each in runs
            if each.is_resume or any(map(results.shows_pause, each.result.uses))
        ]
        for ran in runs:
            is_inner = ran.framework == results.framework
            if is_inner and (stop := _returned_stop(vm, ran)):
                place = ran.place._replace(callers=(*tool.place.callers, *ran.place.callers))
                yield InnerRun(
                    where(vm, place),
                    results.framework,
                    stop.pause.as_witness(),
                    ran.agent in decided or sight_of(ran.result, results, None) != "ignored",
                    is_sure=stop.is_sure,
                    advice=results.how_to_pass_on,
                )


def _returned_stop(vm: Interpreter, ran: Ran) -> Stop | None:
    """A pause that only the run's result tells of."""
    if isinstance(ran.agent, Agent) and ran.returns_pauses and not ran.agent.is_watched:
        return first_stop(vm, ran.agent)
    return None


def _run(vm: Interpreter, ran: Ran, results: Results) -> Iterator[Fact]:
    agent = ran.agent
    stop = _returned_stop(vm, ran)
    yield AgentRun(
        where(vm, ran.place),
        ran.framework,
        ran.situation,
        agent.place.at.location() if isinstance(agent, Agent) else None,
        stop.pause.as_witness() if stop else None,
        stop is not None and stop.is_sure,
        sight_of(ran.result, results, ran.situation.entry),
        results.how_to_look,
        ran.is_resume,
        ran.is_stream,
        _expected_at(vm, ran, results) if stop else None,
    )
    if not ran.situation.entry.is_test:
        yield verdict(ran.place.at, "the agent", agent if isinstance(agent, Unknown) else None)


def sight_of(result: Source, results: Results, entry: Entry | None) -> Sight:
    """A run that a tool makes has no entry."""
    if any(map(results.shows_pause, result.uses)):
        return "looked at"
    holding = (
        use for use in result.uses if use.steps is not None and results.holds_pause(use.steps)
    )
    return "passed on" if any(_passes_on(use, entry) for use in holding) else "ignored"


def _passes_on(use: Use, entry: Entry | None) -> bool:
    """What a tool returns or prints goes to no person who could answer."""
    if use.kind == "shown" or (use.kind == "passed" and _only_shows(use)):
        is_an_event = ANY_ITEM in (use.steps or ())
        return entry is not None and (is_an_event or not entry.is_request)
    if use.kind == "returned":
        return entry is not None
    return use.kind in ("kept", "matched", "passed", "raised", "spread", "stored")


def _only_shows(use: Use) -> bool:
    callee = use.detail if isinstance(use.detail, str) else ""
    return callee.startswith(_MAKES_TEXT) or effect_of(callee).kind == "log"


def _expected_at(vm: Interpreter, ran: Ran, results: Results) -> Location | None:
    for node, scope, *_ in ran.enclosures if results.errors else ():
        for handler in node.handlers if isinstance(node, syntax.Try) else ():
            with vm.afresh(Root(handler.at, is_hosted=True)):
                classes = caught_by(vm, handler, scope)
            if all(isinstance(x, External) and x.name.endswith(results.errors) for x in classes):
                return handler.at.location()
    return None


def _made(vm: Interpreter, agent: Agent) -> AgentMade:
    parts = agent.with_members()
    gates = [each.place.at for tool in parts for each in own_pauses(vm, tool)]
    # Agents that hand over to each other count as the one that was made last.
    made = [each.tool for each in vm.noted(Made)]
    later = made[made.index(agent) :]
    inner = (
        each
        for each in parts
        if isinstance(each, Agent) and not (each in later and agent in each.with_members())
    )
    return AgentMade(
        where(vm, agent.place),
        tuple(each.location() for each in gates),
        tuple(each.place.at.location() for each in inner if each.place.at != agent.place.at),
    )


def _tools_followed(agent: Agent) -> NotFollowed | Followed:
    lost = (each.lost for each in (agent, *_own_tools(agent)) if each.lost)
    return verdict(agent.place.at, "a tool", next(lost, None))


def verdict(at: Site, part: str, lost: Unknown | None) -> NotFollowed | Followed:
    """It is shown at its own place, whichever file led there."""
    location = at.location()
    own = Where(location, (), location.path)
    if lost is None:
        return Followed(own, part)
    source = lost.at.location()
    return NotFollowed(own, part, lost.reason, source, is_shared=True, needs_a_pause=True)


def _own_tools(agent: Agent) -> list[Tool]:
    """Those that its own model calls, through any toolsets."""
    found = [each for each in agent.members if not isinstance(each, Agent)]
    for tool in found:
        found += [x for x in tool.members if not isinstance(x, Agent) and x not in found]
    return found


def _prompts(vm: Interpreter, agent: Agent) -> Iterator[Prompts]:
    """The calls of one turn run at once, and plain functions each in a thread."""
    tools = _own_tools(agent)
    is_near = any(each.place.at.file is vm.entry_site.file for each in (agent, *tools))
    if not is_near or any(each.is_serial for each in (agent, *tools)):
        return
    asking = [each for each in tools if each.kind == "tool" and may_prompt(vm, each.function)]
    arms = []
    for tool in asking if len(asking) > 1 else ():
        trial = try_function(vm, tool.function, tool.place.at, **tool.given)
        prompts = (each for each in prompts_among(vm, trial.events) if not each.holds_the_loop)
        arms.append((f'"{tool.name}"', tuple(prompts)))
    yield Prompts(where(vm, agent.place), tuple(arms))


def may_prompt(vm: Interpreter, function: Value, depth: int = 2) -> bool:
    """Spares running every tool. It names a prompt, or a function that does."""
    closure = closure_of(function)
    if closure is None:
        return False
    read = closure.node.usage.read
    found = (closure.home.enclosing.find(name) for name in sorted(read))
    named = (each.force(vm) if depth and isinstance(each, Deferred) else each for each in found)
    return not _PROMPTS.isdisjoint(read) or any(
        (isinstance(each, External) and each.name.rpartition(".")[2] in _PROMPTS)
        or (depth > 0 and may_prompt(vm, each, depth - 1))
        for each in named
    )


def _is_only_in_memory(ran: Ran, results: Results) -> bool:
    """Whether what a run can be resumed from is kept for a later request, and sent nowhere."""
    uses = (use for use in ran.result.uses if use.steps is not None)
    kinds = {use.kind for use in uses if not use.steps or use.steps[0] in results.resumed_from}
    is_kept = "kept" in kinds and kinds.isdisjoint(("passed", "returned"))
    return is_kept and bool(results.resumed_from) and ran.returns_pauses


def in_memory(
    vm: Interpreter, ran: Ran, holder: Place, noun: str, fate: Fate, advice: str
) -> Iterator[PauseInMemory]:
    stop = first_stop(vm, ran.agent) if isinstance(ran.agent, Agent) else None
    if stop and not ran.situation.entry.is_test:
        made, run_at = where(vm, holder._replace(callers=())), ran.place.at.location()
        pause = stop.pause.as_witness()
        yield PauseInMemory(made, ran.situation, noun, fate, run_at, pause, stop.is_sure, advice)
