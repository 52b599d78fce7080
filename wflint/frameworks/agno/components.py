"""Steps, their containers and the workflow."""

from collections.abc import Iterator, Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Table
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.agno.agents import configure
from wflint.frameworks.agno.gates import Replaced, Review, decoration_of, own_gates, review_of
from wflint.frameworks.agno.model import Component, Gate, Made, through
from wflint.frameworks.agno.tools import host, items_of
from wflint.frameworks.composing import conditions_here
from wflint.frameworks.pausing import unconditional_place

TABLE = Table()

_MAX_LEVELS = 50
_MAX_SIZE = 2_000


def _names(kind: str) -> tuple[str, str]:
    return f"agno.workflow.{kind}", f"agno.workflow.{kind.lower()}.{kind}"


@TABLE.handles(*_names("Step"))
def _step(
    vm: Interpreter,
    call: Call,
    /,
    name: Value = None,
    agent: Value = None,
    team: Value = None,
    executor: Value = None,
    workflow: Value = None,
    **options: Value,
) -> Value:
    if isinstance(workflow, Component):
        return _container(vm, call, "Step", name, [workflow])
    gates, review, decoration = own_gates(vm, call), review_of(vm, call), decoration_of(executor)
    if decoration and review is None and not call.more_named:
        gates = [*gates, *decoration.gates]
        name = name or (decoration.options or {}).get("name")
    if name is None and isinstance(executor, Closure | Method):
        name = vm.attribute(executor, "__name__", call.at)
    if decoration and isinstance(review, Review) and review.options is not None:
        place = unconditional_place(vm, call.sites.get("human_review", call.at))
        given = frozenset(review.options)
        vm.events.extend(Replaced(place, gate, given) for gate in decoration.gates)
    return _leaf(vm, call, name, gates, agent or team or executor)


def _leaf(
    vm: Interpreter, call: Call, name: Value, gates: Sequence[Gate], body: Value
) -> Component:
    step = Component("Step", name, unconditional_place(vm, call.at), gates)
    step.conditions = conditions_here(vm)
    vm.carried_over += 1  # A second round shows that a loop makes more than one.
    if not isinstance(body, Component):
        step.function = host(vm, call, body)
    else:
        step.tools, step.pause = [body], body.pause and through(call.at, body.pause)
    return step


def _as_steps(vm: Interpreter, call: Call, given: Value) -> Iterator[Component | Unknown]:
    """Agno wraps a bare function, agent or workflow in a step of the same name."""
    for item in items_of(vm, call, given):
        if isinstance(item, Closure | Method):
            name = vm.attribute(item, "__name__", call.at)
            step = _step(vm, call.with_arguments(), name, executor=item)
            yield from [step] if isinstance(step, Component | Unknown) else ()
        elif isinstance(item, List):  # A router's choice may be a sequence.
            yield _container(vm, call.with_arguments(), "Steps", None, _flat(vm, call, item))
        elif not isinstance(item, Component):
            yield item if isinstance(item, Unknown) else vm.unknown(call.at, "holds no known step")
        elif item.kind == "Workflow":
            yield _container(
                vm, call.with_arguments(), "Step", vm.attribute(item, "name", call.at), [item]
            )
        elif item.kind in ("Agent", "Team"):
            yield _leaf(vm, call, vm.attribute(item, "name", call.at), (), item)
        else:
            yield item


def _flat(vm: Interpreter, call: Call, choice: List) -> list[Component | Unknown]:
    return list(_as_steps(vm, call, tuple(i for i in choice.items if not isinstance(i, List))))


def _container(
    vm: Interpreter, call: Call, kind: str, name: Value, children: Sequence[Component | Unknown]
) -> Component | Unknown:
    made = Component(kind, name, unconditional_place(vm, call.at), own_gates(vm, call), children)
    made.conditions = conditions_here(vm)
    made.size += sum(part.size for part in made.known_children)
    made.levels += max((part.levels for part in made.known_children), default=0)
    if made.size > _MAX_SIZE or made.levels > _MAX_LEVELS:
        return vm.unknown(call.whole, "is too large to follow")
    pauses = [part.pause for part in made.known_children if part.pause]
    if kind == "Workflow":
        pauses += [gate.pause for part in made.known_children for gate in part.gates]
    # No pause gets out of a Parallel, nor out of the step around a workflow.
    if pauses and kind not in ("Parallel", "Step"):
        made.pause = through(call.at, pauses[0])
    vm.events.append(Made(made.place, made))
    return made


@TABLE.handles(*_names("Parallel"))
def _parallel(
    vm: Interpreter, call: Call, /, *arms: Value, name: Value = None, **options: Value
) -> Value:
    if arms and isinstance(arms[0], str):
        name, arms = name or arms[0], arms[1:]
    return _container(vm, call, "Parallel", name, list(_as_steps(vm, call, arms)))


@TABLE.handles(*_names("Steps"))
def _steps(
    vm: Interpreter,
    call: Call,
    /,
    name: Value = None,
    description: Value = None,
    steps: Value = None,
    **options: Value,
) -> Value:
    return _container(vm, call, "Steps", name, list(_as_steps(vm, call, steps)))


@TABLE.handles(*_names("Loop"))
def _loop(
    vm: Interpreter, call: Call, /, steps: Value, name: Value = None, **options: Value
) -> Value:
    return _container(vm, call, "Loop", name, list(_as_steps(vm, call, steps)))


@TABLE.handles(*_names("Condition"))
def _condition(
    vm: Interpreter,
    call: Call,
    /,
    steps: Value,
    evaluator: Value = True,
    else_steps: Value = None,
    name: Value = None,
    **options: Value,
) -> Value:
    children = [*_as_steps(vm, call, steps), *_as_steps(vm, call, else_steps)]
    return _container(vm, call, "Condition", name, children)


@TABLE.handles(*_names("Router"))
def _router(
    vm: Interpreter,
    call: Call,
    /,
    choices: Value,
    selector: Value = None,
    name: Value = None,
    **options: Value,
) -> Value:
    return _container(vm, call, "Router", name, list(_as_steps(vm, call, choices)))


@TABLE.handles(*_names("Workflow"))
def _workflow(
    vm: Interpreter,
    call: Call,
    /,
    *given: Value,
    name: Value = None,
    steps: Value = None,
    **options: Value,
) -> Value:
    if isinstance(steps, Closure | Method):  # It is called as it is, so `@pause` means nothing.
        made = _container(vm, call, "Workflow", name, [_leaf(vm, call, name, (), steps)])
    else:
        made = _container(vm, call, "Workflow", name, list(_as_steps(vm, call, steps)))
    return configure(vm, call, made) if isinstance(made, Component) else made
