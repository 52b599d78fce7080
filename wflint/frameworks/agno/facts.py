"""What happened in an evaluation."""

from collections.abc import Container, Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import SCALARS, Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.compositions import Composition, GateReplaced, Kind, Part, Question, Write
from wflint.facts.pauses import InnerRun
from wflint.frameworks.agno.executors import assignments, trial_of
from wflint.frameworks.agno.gates import Replaced
from wflint.frameworks.agno.model import (
    FRAMEWORK,
    Component,
    Hosted,
    Opened,
    Ran,
    own_components,
    through,
)
from wflint.frameworks.agno.results import shows_pause
from wflint.frameworks.composing import positions, reassigned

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
