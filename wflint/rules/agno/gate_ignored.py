from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.compositions import Composition, GateByName, Part
from wflint.facts.pauses import Witness
from wflint.rules import Fault, Rule
from wflint.rules.queries.compositions import Claim, clashes, in_words, own_parts
from wflint.rules.queries.versions import AGNO


def check(facts: Facts) -> Iterator[Fault]:
    for whole, holder in own_parts(facts, "agno"):
        if holder.is_taken_apart and holder is whole.parts[0]:
            continue
        if holder.kind == "step":
            yield from _in_nested_workflow(whole, holder)
        elif holder.kind != "workflow":
            yield from _below_the_top(whole, holder)
        if holder.kind == "parallel":
            yield from _tools_in_arms(whole, holder)
    for where, framework, option, names, tools in facts.of(GateByName):
        # A list that several toolkits share also names tools of the others.
        others = {tool for each in facts.of(GateByName) for tool in each.tools}
        for name in names if framework == "agno" and set(tools).difference(names) else ():
            if name not in others:
                yield Fault(
                    f"`{option}` names {quoted(name)}, which is no tool of this toolkit",
                    where,
                    "gates nothing",
                    culprit=name,
                    help=f"name one of its tools: {', '.join(map(quoted, tools))}",
                )


def _in_nested_workflow(whole: Composition, step: Part) -> Iterator[Fault]:
    for inner in whole.children_of(step):
        if inner.passes_on:
            message = f"{in_words(inner)} can pause, but the workflow around it goes on regardless"
            yield _fault(message, step, "takes the paused run for a finished one", inner.passes_on)


def _below_the_top(whole: Composition, container: Part) -> Iterator[Fault]:
    for part in whole.children_of(container):
        if part.gates:
            message = f"the gate on {in_words(part)} is ignored inside {container.class_name}"
            yield _fault(message, container, "runs what it holds without asking", part.gates[0])


def _tools_in_arms(whole: Composition, parallel: Part) -> Iterator[Fault]:
    def pauses(part: Part) -> list[Claim[Witness]]:
        return [Claim(None, part, question.pause) for question in part.questions]

    # A pause in a step's nested workflow is lost before it gets this far.
    for clash in clashes(whole, parallel, pauses, enters=lambda part: part.kind != "step"):
        if clash.construct is parallel:
            step = in_words(clash.claim.part)
            message = f"{step} has a tool that waits for a person, but runs inside Parallel"
            yield _fault(message, parallel, "cannot pause, so the run fails", clash.claim.detail)


def _fault(message: str, holder: Part, label: str, pause: Witness) -> Fault:
    return Fault(message, holder.where, label, pause.calls, (pause.note,), culprit=pause.at)


RULE = Rule(
    code="AWF601",
    name="gate-ignored",
    what="""
        An Agno gate stands below the top level, in a container or a nested workflow, or an agent
        with a gated tool runs under `Parallel`, or a toolkit of your own gates a name that is none
        of its tools.

        A gate is `@pause`, or a `HumanReview` that requires confirmation, input or a review. The
        containers are `Parallel`, `Steps`, `Loop`, `Condition` and `Router`. A gate on a top-level
        step or container works, and so does a gated tool in any container but `Parallel`.
    """,
    why="""
        A workflow looks for gates on its own steps alone. Inside a container the step runs and
        nobody is asked. A nested workflow does stop, but the outer one goes on as if it had
        finished. Under `Parallel`, a tool's pause fails the run after the other arms have acted.
        For a name that is no tool Agno only logs a warning, and the tool runs without asking.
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
    seen_on=AGNO,
    check=check,
)
