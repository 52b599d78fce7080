"""What happened in an evaluation."""

from collections.abc import Container, Iterator, Sequence

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import SCALARS, Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.actions import Action, Prompts
from wflint.facts.agents import AgentMade
from wflint.facts.compositions import (
    Composition,
    GateByName,
    GateReplaced,
    Kind,
    Part,
    Question,
    Write,
)
from wflint.facts.pauses import InnerRun
from wflint.facts.values import is_a_test_file
from wflint.frameworks.agent_facts import may_prompt, verdict
from wflint.frameworks.agno.answers import Provided, askings
from wflint.frameworks.agno.databases import missing_databases
from wflint.frameworks.agno.executors import assignments, trial_of
from wflint.frameworks.agno.gates import Replaced
from wflint.frameworks.agno.model import (
    FRAMEWORK,
    Component,
    Hosted,
    Opened,
    Ran,
    outermost_agents,
    own_agents,
    own_components,
    through,
)
from wflint.frameworks.agno.results import RESULTS, shows_pause
from wflint.frameworks.agno.runs import Run, Served
from wflint.frameworks.agno.tools import GatedByName, Tools
from wflint.frameworks.composing import first_lost, positions, reassigned
from wflint.frameworks.prompts import prompts_among, prompts_together
from wflint.frameworks.sessions import turns
from wflint.frameworks.stored_runs import facts_of_a_run, served_run

_KINDS: dict[str, Kind] = {
    "Condition": "choice",
    "Loop": "loop",
    "Parallel": "parallel",
    "Router": "choice",
    "Step": "step",
    "Steps": "sequence",
    "Workflow": "workflow",
}


def facts(vm: Interpreter) -> Iterator[Fact]:
    yield from _inner_runs(vm)
    for place, gate, given in vm.noted(Replaced):
        yield GateReplaced(where(vm, place), FRAMEWORK, gate.option, gate.pause.as_witness(), given)
    components, changed = own_components(vm), reassigned(vm)
    held = {part for each in components for part in each.known_children}
    opened = {each.component for each in vm.noted(Opened)}
    yield from (_composition(vm, each, changed, opened) for each in components if each not in held)
    yield from (_agent(vm, each) for each in outermost_agents(vm) if each.pause)
    for _, component, run, needs_its_database in vm.noted(Run):
        run = run if needs_its_database else run._replace(store=None)
        pause = component.pause.as_witness() if component and component.pause else None
        yield from facts_of_a_run(vm, run, component.place if component else None, pause, RESULTS)
    for place, served, _, situation in vm.noted(Served):
        yield from (served_run(vm, place, situation, x.place, RESULTS) for x in served if x.pause)
    yield from (each.fact for each in vm.noted(Provided) if vm.is_own(each.place))
    yield from turns(vm, FRAMEWORK)
    yield from prompts_together(vm)
    # A test often builds what is wrong on purpose, or leaves out what it does not try.
    if not is_a_test_file(vm.entry_site.file.path):
        yield from missing_databases(vm, changed)
        yield from _gates_by_name(vm)
        for each in components:
            yield from _of_a_container(vm, each)
        for each in own_agents(vm):
            yield from _of_an_agent(vm, each)


def _agent(vm: Interpreter, agent: Component) -> AgentMade:
    agents = list(positions(agent, Component.held))
    gates = tuple(gate.pause.place.at.location() for each in agents for gate in each.gates)
    return AgentMade(
        where(vm, agent.place), gates, tuple(x.place.at.location() for x in agents[1:])
    )


def _tools(holder: Component) -> list[Tools]:
    found = [each for each in holder.tools if isinstance(each, Tools)]
    return [*found, *(member for each in found for member in each.members)]


def _of_an_agent(vm: Interpreter, agent: Component) -> Iterator[Fact]:
    if agent.tools:
        part = "a tool or a member" if agent.kind == "Team" else "a tool"
        yield verdict(agent.place.at, part, first_lost(agent.tools, "agno"))
    for tool in _tools(agent):
        for gate in tool.gates:
            yield from askings(vm, gate, tool.function, is_a_step=False)


def _of_a_container(vm: Interpreter, container: Component) -> Iterator[Fact]:
    yield verdict(container.place.at, "a step", first_lost(container.children, "agno"))
    steps = container.known_children
    if container.kind == "Workflow":
        for step in steps:
            for gate in step.gates:
                yield from askings(vm, gate, step.function, is_a_step=True)
    elif container.kind == "Parallel":
        arms = tuple((quoted(x.known_name or "a step"), tuple(_prompts(vm, x))) for x in steps)
        if any(prompts for _, prompts in arms):
            yield Prompts(where(vm, container.place), arms)


def _prompts(vm: Interpreter, arm: Component) -> Iterator[Action]:
    for part in positions(arm, Component.held):
        functions: Sequence[Value] = [part.function, *(each.function for each in _tools(part))]
        for function in (each for each in functions if may_prompt(vm, each)):
            yield from prompts_among(vm, trial_of(vm, function, part.place.at).events)


def _gates_by_name(vm: Interpreter) -> Iterator[GateByName]:
    for place, toolkit, option, names in vm.noted(GatedByName):
        tools = [each.name for each in toolkit.members if isinstance(each.name, str)]
        if len(tools) == len(toolkit.members) and vm.is_own(place):
            given = tuple(each for each in names if isinstance(each, str))
            yield GateByName(where(vm, place), FRAMEWORK, option, given, tuple(tools))


def _inner_runs(vm: Interpreter) -> Iterator[InnerRun]:
    for handed, function in vm.noted(Hosted):
        for run in trial_of(vm, function, handed.at).events if vm.is_own(handed) else ():
            if isinstance(run, Ran):
                place = run.place._replace(callers=(*handed.callers, *run.place.callers))
                is_looked_at = any(map(shows_pause, run.result.uses))
                yield InnerRun(where(vm, place), FRAMEWORK, run.pause.as_witness(1), is_looked_at)


def _composition(
    vm: Interpreter, root: Component, changed: Container[object], opened: Container[Component]
) -> Composition:
    position_of = positions(root, lambda each: each.known_children)
    values: dict[object, int] = {}

    def writes(step: Component) -> Iterator[Write]:
        for assigned in assignments(vm, step):
            number = values.setdefault(_identity(assigned.value), len(values))
            yield Write(assigned.key, step.place.at.location(), number, assigned.builds_on_earlier)

    def part(made: Component) -> Part:
        at, pause = made.place.at, made.pause.as_witness() if made.pause else None
        is_step = made.kind == "Step"
        return Part(
            where(vm, made.place),
            _KINDS[made.kind],
            made.kind,
            "" if (made, "name") in changed else made.known_name,
            children=tuple(position_of[each] for each in made.known_children),
            gates=tuple(through(at, gate.pause).as_witness() for gate in made.gates),
            questions=(Question(pause),) if pause and is_step else (),
            passes_on=None if is_step else pause,
            writes=tuple(writes(made)),
            overlap_at=at.location() if made.kind == "Parallel" else None,
            repeats=made.kind == "Loop",
            is_taken_apart=made in opened,
        )

    return Composition(where(vm, root.place), FRAMEWORK, tuple(map(part, position_of)))


def _identity(value: Value) -> object:
    if isinstance(value, Unknown):
        return Unknown, value.symbol
    return (type(value), value) if isinstance(value, SCALARS) else id(value)
