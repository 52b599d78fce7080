"""Says where in the source each of the engine's violations lies."""

from collections.abc import Iterator
from typing import Any

from wfengine import shape
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.evaluate.wording import where
from wflint.facts.refusals import Refusal, Subject
from wflint.findings import Fix, Location, Related
from wflint.frameworks.wfengine.builder import BuilderMade
from wflint.frameworks.wfengine.callbacks import computed_keys
from wflint.frameworks.wfengine.expectations import tests_refusals
from wflint.frameworks.wfengine.fixes import key_repairs, overlap_fixes
from wflint.frameworks.wfengine.model import Callback, Committed, Origin, StepMade
from wflint.source.file import Site

_OVERLAP_CODES = ("AWF101", "AWF103", "AWF105", "AWF202")
_STEP_LABELS = {
    "asks": "no conversation to resume an answer into",
    "approval": "no conversation to resume a decision into",
    "resumable": "one conversation, which only one execution can hold",
}


def commits(vm: Interpreter) -> Iterator[Committed]:
    """Every commit that is meant to pass, and each builder that has none, as it stands."""
    for commit in vm.noted(Committed):
        if not commit.is_deliberate and not (commit.is_in_loose_lambda and tests_refusals(vm)):
            yield commit
    for place, builder in vm.noted(BuilderMade):
        if not builder.is_committed and not tests_refusals(vm):
            draft = builder.draft(vm, place)
            workflow, violations = shape.check_workflow(draft)
            violations = [each for each in violations if each.code != "AWF401"]
            yield Committed(place, draft, workflow, violations)


def refusals(vm: Interpreter) -> Iterator[Refusal]:
    """What `commit()` would refuse, and what it would if it could see computed keys."""
    sound, steps = list(commits(vm)), vm.noted(StepMade)
    excused = _steps_in([commit for commit in vm.noted(Committed) if commit.is_deliberate])
    if steps and tests_refusals(vm):
        excused = {made.step.identity for made in steps}
    excused -= _steps_in(sound) if excused else set()
    constant_keys: dict[object, str] = {}
    for place, step in steps:
        if step.identity in excused:
            continue
        keys = computed_keys(vm, step)
        if len(keys) == 1 and isinstance(keys[0], str):
            constant_keys[step.identity] = keys[0]
        for variant in [step, *(shape.amended(step, resumable=key) for key in keys)]:
            for violation in shape.check_step(variant, ""):
                yield _refusal(vm, violation, place, key_repairs(violation, step))
    for commit in sound:
        violations = commit.violations
        if constant_keys and commit.workflow:
            violations = [*violations, *shape.walk(_with_keys(commit.workflow, constant_keys))[1]]
        for violation in violations:
            # A fault of a step alone was reported above, whether or not the step is used.
            if not isinstance(violation.node, shape.AnyStep) or violation.rival:
                yield _refusal(vm, violation, commit.place, overlap_fixes(violation, sound))


def _steps_in(among: list[Committed]) -> set[object]:
    workflows = [commit.workflow for commit in among if commit.workflow]
    return {step.identity for workflow in workflows for _, step in workflow.steps()}


def _with_keys(node: shape.Node, keys: dict[object, str]) -> shape.Node:
    if (
        isinstance(node, shape.AgentStep)
        and isinstance(node.resumable, Callback)
        and node.identity in keys
    ):
        return shape.amended(node, resumable=keys[node.identity])
    return node.with_children([_with_keys(child, keys) for child in node.children])


def _refusal(
    vm: Interpreter, violation: shape.Violation, commit: Place, fixes: Iterator[Fix]
) -> Refusal:
    node = violation.node
    origin: Origin = node.origin
    is_overlap = violation.code in _OVERLAP_CODES and bool(violation.trail)
    if isinstance(node, shape.CommittedWorkflow) and violation.option is None:
        origin = Origin(commit, {})
    at = (
        origin.place.at
        if is_overlap or violation.code in ("AWF401", "AWF402", "AWF404")
        else origin.site_of(violation.option)
    )
    # If the node was made in another file, the call that made it is to blame, or else the commit.
    callers = (
        origin.place.callers
        if origin.place is commit
        else (*commit.callers, commit.at, *origin.place.callers)
    )
    step = violation.trail[-1] if is_overlap else node
    ceiling = violation.rival if violation.code == "AWF405" else None
    related = _related(violation, is_overlap)
    return Refusal(
        where(vm, Place(at, callers, commit.circumstances)),
        violation.code,
        violation.message,
        Subject(_made_at(step), _made_at(ceiling), _offending_value(violation)),
        label=_overlap_label(violation) if is_overlap else "",
        related=tuple(Related(site.location(), label) for site, label in related),
        path=violation.path if is_overlap else None,
        fixes=tuple(fixes),
    )


def _made_at(node: shape.Node | None) -> Location | None:
    return node.origin.place.at.location() if node and node.origin else None


def _offending_value(violation: shape.Violation) -> str:
    if violation.code == "AWF402":
        return violation.message
    value: Any = getattr(violation.node, violation.option or "", None)
    # A text is at fault for what it holds, which a caller may have supplied all or part of.
    return (
        violation.message.rpartition('" ')[2]
        if isinstance(value, str | shape.Unknown)
        else shape.quoted(value)
    )


def _overlap_label(violation: shape.Violation) -> str:
    node = violation.node
    if not isinstance(node, shape.Foreach):
        runs = "runs its arms at once"
    elif violation.code == "AWF105":
        concurrency: Any = node.concurrency
        return f"may run items at once: {concurrency.reason}"
    else:
        runs = f"runs {shape.quoted(node.concurrency)} items at once"
    return runs if violation.code == "AWF202" else f"{runs}, so each agent step inside is isolated"


def _related(violation: shape.Violation, is_overlap: bool) -> Iterator[tuple[Site, str]]:
    if is_overlap:
        *hops, step = violation.trail
        for hop in hops:
            if not isinstance(hop, shape.CommittedWorkflow):
                yield hop.origin.place.at, f"through {shape.quoted(hop.name)}"
        yield step.origin.site_of(violation.option), _STEP_LABELS[violation.option or ""]
    if (rival := violation.rival) and rival.origin:
        if violation.code == "AWF405":
            yield rival.origin.site_of("max_concurrency"), "the ceiling"
        elif violation.code == "AWF402":
            yield rival.origin.place.at, "the first with this name"
        else:
            yield (
                rival.origin.site_of("resumable"),
                f"step {shape.quoted(rival.name)} has the key too",
            )
