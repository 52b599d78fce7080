"""What happened in an evaluation."""

from collections.abc import Iterable, Iterator, Mapping

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.tasks import AfterTask, RunInStep, TaskPause, WorkerRun
from wflint.facts.unknowns import NotFollowed
from wflint.frameworks.prompts import prompts_together
from wflint.frameworks.wfengine.answers import Answered
from wflint.frameworks.wfengine.approvals import policies
from wflint.frameworks.wfengine.callbacks import tasks_run
from wflint.frameworks.wfengine.model import StepMade, Unresolved
from wflint.frameworks.wfengine.prompts import prompts_of_steps
from wflint.frameworks.wfengine.purity import impurities
from wflint.frameworks.wfengine.questionnaires import answers_to_forms
from wflint.frameworks.wfengine.results import early_lookups
from wflint.frameworks.wfengine.tasks import ResultActedOn, TaskRun
from wflint.frameworks.wfengine.violations import refusals
from wflint.source.file import Site


def facts(vm: Interpreter) -> Iterator[Fact]:
    yield from refusals(vm)
    yield from _nested_runs(vm)
    yield from _sequels(vm)
    yield from early_lookups(vm)
    yield from (each.fact for each in vm.noted(Answered) if vm.is_own(each.place))
    yield from prompts_together(vm)
    yield from prompts_of_steps(vm)
    yield from answers_to_forms(vm)
    yield from policies(vm)
    yield from impurities(vm)
    for place, part, value in vm.noted(Unresolved):
        yield NotFollowed(where(vm, place), part, value.reason, value.at.location())


def _nested_runs(vm: Interpreter) -> Iterator[WorkerRun | RunInStep]:
    for run in vm.noted(TaskRun):
        if run.pauses and run.orchestrator and not run.has_id:
            yield WorkerRun(where(vm, run.place), _pauses(run.pauses, run.pauses), run.orchestrator)
    for made, step in vm.noted(StepMade):
        for run in tasks_run(vm, step) if vm.is_own(made) else ():
            if run.pauses and not run.orchestrator:
                place = run.place._replace(callers=(*made.callers, made.at, *run.place.callers[1:]))
                pauses = _pauses(run.pauses, run.pauses)
                yield RunInStep(where(vm, place), pauses, quoted(step.name), made.at.location())


def _sequels(vm: Interpreter) -> Iterator[AfterTask]:
    for place, sequel, source, unchecked in vm.noted(ResultActedOn):
        # The tests of the result that lead here are part of the fact, not a condition of it.
        place = place._replace(circumstances=source.place.circumstances)
        result, pauses = source.result, _pauses(unchecked, source.pauses)
        yield AfterTask(where(vm, place), sequel, result.at.location(), result.is_mapped, pauses)


def _pauses(statuses: Iterable[str], allowed_at: Mapping[str, Site]) -> tuple[TaskPause, ...]:
    return tuple(TaskPause(status, allowed_at[status].location()) for status in statuses)
