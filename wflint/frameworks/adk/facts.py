"""What happened in an evaluation."""

from collections.abc import Container, Iterator, Sequence

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Value
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.actions import Action, Prompts
from wflint.facts.compositions import AgentAsTool, Composition, Part, Question, Write
from wflint.facts.conversations import KeyGiven
from wflint.facts.runs import Resume
from wflint.facts.values import is_a_test_file
from wflint.frameworks.adk.answers import askings
from wflint.frameworks.adk.contexts import tried
from wflint.frameworks.adk.delegation import RESULTS, inner_runs
from wflint.frameworks.adk.graphs import fan_outs
from wflint.frameworks.adk.instructions import reads_of
from wflint.frameworks.adk.model import (
    FRAMEWORK,
    Ran,
    Unit,
    Wrapped,
    own_units,
    with_descendants,
)
from wflint.frameworks.adk.requests import (
    first_request,
    first_wait,
    hosted_by,
    is_a_workflow,
    own_requests,
    tools_of,
)
from wflint.frameworks.adk.resumability import apps_that_stop, nodes_not_rerun
from wflint.frameworks.adk.runners import Run, Served
from wflint.frameworks.adk.sessions import HistoryRead, Identified
from wflint.frameworks.agent_facts import may_prompt, verdict
from wflint.frameworks.composing import first_lost, positions, reassigned
from wflint.frameworks.concurrency import Together
from wflint.frameworks.prompts import prompts_among, prompts_together
from wflint.frameworks.sessions import turns
from wflint.frameworks.stored_runs import facts_of_a_run, served_run
from wflint.frameworks.swallowing import catches

_CLASS_NAMES = {
    "agent": "LlmAgent",
    "custom": "BaseAgent",
    "graph": "Workflow",
    "loop": "LoopAgent",
    "parallel": "ParallelAgent",
    "sequence": "SequentialAgent",
}
_REFUSED_BY_VERTEX = "[^A-Za-z0-9_-]"


def facts(vm: Interpreter) -> Iterator[Fact]:
    changed, outermost = reassigned(vm), own_units(vm)
    yield from (_composition(vm, each, changed) for each in outermost if is_a_workflow(vm, each))
    for place, unit in vm.noted(Wrapped):
        request = first_request(vm, unit)
        pause = request.pause.as_witness() if request else None
        yield AgentAsTool(where(vm, place), FRAMEWORK, pause)
    units = [each for each in with_descendants(*outermost) if vm.is_own(each.place)]
    # A test often builds what is wrong on purpose, or leaves out what it does not try.
    if not is_a_test_file(vm.entry_site.file.path):
        for unit in units:
            yield from askings(vm, unit)
            yield from inner_runs(vm, unit)
            yield from _prompts(vm, unit)
            yield from _followed(vm, unit)
        yield from apps_that_stop(vm, changed)
        yield from nodes_not_rerun(vm, units)
    # The nodes and tools that were tried above may have run other nodes.
    yield from (_composition(vm, unit, changed) for unit in _gathered(vm))
    yield from catches(vm, FRAMEWORK, "NodeInterruptedError", "BaseException")
    yield from _runs(vm)
    yield from turns(vm, FRAMEWORK)
    yield from prompts_together(vm)
    for place, key in vm.noted(Identified):
        if vm.is_own(place):
            yield KeyGiven(where(vm, place), key, "session_id", _REFUSED_BY_VERTEX)


def _runs(vm: Interpreter) -> Iterator[Fact]:
    yield from (served_run(vm, *each, None, RESULTS) for each in vm.noted(Served))
    for place, runner, run, replies in vm.noted(Run):
        root = runner.root
        request = first_wait(vm, root) if replies else first_request(vm, root)
        pause = request.pause.as_witness() if request else None
        shown = run._replace(is_stream=run.is_stream and not vm.noted(HistoryRead))
        yield from facts_of_a_run(vm, shown, None if root.unknown else root.place, pause, RESULTS)
        if vm.is_own(place) and not run.situation.entry.is_test:
            yield verdict(place.at, "the agent", first_lost([root.unknown], "google.adk"))
        for reply in replies if vm.is_own(place) else ():
            yield Resume(where(vm, reply.place), FRAMEWORK, run.situation, reply.answer, True)


def _followed(vm: Interpreter, unit: Unit) -> Iterator[Fact]:
    if unit.children and unit.kind != "foreach":
        lost = first_lost((each.unknown for each in unit.children), "google.adk")
        yield verdict(unit.place.at, "a node" if unit.kind == "graph" else "a sub-agent", lost)
    if unit.lost_edge:
        yield verdict(unit.place.at, "an edge", unit.lost_edge)
    if unit.tools:
        yield verdict(unit.place.at, "a tool", first_lost(tools_of(vm, unit), "google.adk"))


def _prompts(vm: Interpreter, unit: Unit) -> Iterator[Prompts]:
    forks = list(fan_outs(unit))
    if unit.kind == "parallel":
        forks.append([[each] for each in unit.children])
    elif unit.kind == "foreach" and unit.option("max_parallel_workers") != 1:
        forks.append([[*unit.children]] * 2)
    for arms in forks:
        asking = tuple((quoted(arm[0].name), tuple(_prompts_in(vm, arm))) for arm in arms if arm)
        if any(prompts for _, prompts in asking):
            yield Prompts(where(vm, unit.place), asking)


def _prompts_in(vm: Interpreter, arm: Sequence[Unit]) -> Iterator[Action]:
    """ADK calls plain functions on its event loop, so only prompts in threads can overlap."""
    for unit in with_descendants(*arm):
        for function, at, _ in hosted_by(vm, unit):
            trial = tried(vm, function, at).trial if may_prompt(vm, function) else None
            if trial and trial.functions and trial.functions[0].is_async:
                yield from (x for x in prompts_among(vm, trial.events) if not x.holds_the_loop)


def _gathered(vm: Interpreter) -> Iterator[Unit]:
    """Calls of `run_node` that run at once are a fan-out too."""
    for place, members, *_ in vm.noted(Together):
        depth = len(place.callers)
        arms = [
            [
                each.unit
                for each in member.events
                if isinstance(each, Ran) and each.place.callers[:depth] == place.callers
            ]
            for member in members
        ]
        if sum(map(bool, arms)) > 1:
            children = [Unit("sequence", place, {}, {}, arm) for arm in arms]
            yield Unit("parallel", place, {}, {}, children)


def _composition(vm: Interpreter, root: Unit, changed: Container[object]) -> Composition:
    position_of = positions(root, lambda each: each.children)

    def option(unit: Unit, name: str) -> Value:
        if (unit, name) in changed:
            return vm.unknown(unit.place.at, "is assigned later")
        return unit.options.get(name)

    def part(unit: Unit) -> Part:
        key = _text(option(unit, "output_key")) if unit.kind == "agent" else ""
        workers = option(unit, "max_parallel_workers")
        has_workers = workers is None or (isinstance(workers, int) and workers > 1)
        overlaps = unit.kind == "parallel" or (unit.kind == "foreach" and has_workers)
        # The fan-out of `parallel_worker` has the options of its one child.
        requests = () if unit.kind == "foreach" else own_requests(vm, unit)
        forks = () if (unit, "max_concurrency") in changed else fan_outs(unit)
        return Part(
            where(vm, unit.place),
            "step" if unit.kind == "node" else "agent" if unit.kind == "custom" else unit.kind,
            _CLASS_NAMES.get(unit.kind, "node"),
            _text(option(unit, "name")),
            children=tuple(position_of[each] for each in unit.children),
            questions=tuple(
                Question(each.pause.as_witness(), _text(each.interrupt_id)) for each in requests
            ),
            writes=(Write(key, unit.site_of("output_key").location()),) if key else (),
            reads=tuple(reads_of(vm, unit)) if unit.kind == "agent" else (),
            named_at=unit.site_of("name").location(),
            overlap_at=unit.site_of("parallel_worker").location() if overlaps else None,
            fan_outs=tuple(
                tuple(tuple(position_of[each] for each in arm) for arm in arms) for arms in forks
            ),
            repeats=unit.kind == "loop" and option(unit, "max_iterations") != 1,
        )

    return Composition(where(vm, root.place), FRAMEWORK, tuple(map(part, position_of)))


def _text(value: Value) -> str:
    return value if isinstance(value, str) else ""
