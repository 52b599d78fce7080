from collections.abc import Iterator, Sequence

from wfengine.shape import Node
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault
from wflint.frameworks.agno.lowering import in_words, overlaps, stand_in
from wflint.frameworks.agno.model import SEEN_ON, Component, own_components, through
from wflint.frameworks.pausing import Pause, fault_with_witness
from wflint.rules import Rule


def check(vm: Interpreter) -> Iterator[Fault]:
    components = own_components(vm)
    held = {part for each in components for part in each.parts}
    for holder in components:
        if holder.is_taken_apart and holder not in held:
            continue
        if holder.kind == "Step":
            yield from _in_nested_workflow(holder)
        elif holder.kind != "Workflow":
            yield from _below_the_top(holder)
        if holder.kind == "Parallel":
            yield from _tools_in_arms(holder)


def _in_nested_workflow(step: Component) -> Iterator[Fault]:
    for inner in step.parts:
        if inner.pause:
            message = f"{in_words(inner)} can pause, but the workflow around it goes on regardless"
            yield _fault(message, step, "takes the paused run for a finished one", inner.pause)


def _below_the_top(container: Component) -> Iterator[Fault]:
    for part in container.parts:
        if part.gates:
            message = f"the gate on {in_words(part)} is ignored inside {container.kind}"
            pause = through(part.place.at, part.gates[0].pause)
            yield _fault(message, container, "runs what it holds without asking", pause)


def _tools_in_arms(parallel: Component) -> Iterator[Fault]:
    for violation in overlaps(parallel, _asking):
        step = violation.trail[-1].origin
        message = f"{in_words(step)} has a tool that waits for a person, but runs inside Parallel"
        yield _fault(message, parallel, "cannot pause, so the run fails", step.pause)


def _asking(component: Component) -> Sequence[Node] | None:
    """A step around a workflow has no pause: the one inside is lost before it gets this far."""
    return [stand_in(component, asks=bool(component.pause))] if component.kind == "Step" else None


def _fault(message: str, holder: Component, label: str, pause: Pause) -> Fault:
    fault = fault_with_witness(RULE.code, message, holder.place, label, pause)
    return fault._replace(culprit=fault.related[-1][0])


RULE = Rule(
    code="AWF601",
    name="gate-ignored",
    what="""
        An Agno gate stands below the top level, in a container or a nested workflow, or an agent
        with a gated tool runs under `Parallel`.

        A gate is `@pause`, or a `HumanReview` that requires confirmation, input or a review. The
        containers are `Parallel`, `Steps`, `Loop`, `Condition` and `Router`. A gate on a top-level
        step or container works, and so does a gated tool in any container but `Parallel`.
    """,
    why="""
        A workflow looks for gates on its own steps alone. Inside a container the step runs and
        nobody is asked. A nested workflow does stop, but the outer one goes on as if it had
        finished. Under `Parallel`, a tool's pause fails the run after the other arms have acted.
    """,
    example="""
        from agno.workflow import HumanReview, Parallel, Step, Workflow

        from payments import wire_money, write_log

        gate = HumanReview(requires_confirmation=True)
        wire = Step(name="wire", executor=wire_money, human_review=gate)
        flow = Workflow(steps=[Parallel(wire, Step(name="log", executor=write_log))])
    """,
    instead="""
        from agno.workflow import HumanReview, Step, Workflow

        from payments import wire_money, write_log

        gate = HumanReview(requires_confirmation=True)
        wire = Step(name="wire", executor=wire_money, human_review=gate)
        flow = Workflow(steps=[wire, Step(name="log", executor=write_log)])
    """,
    help="move the step, or just its gate, to the top level of the outermost workflow",
    seen_on=SEEN_ON,
    legacy=check,
)
