from collections.abc import Iterator

from wfengine import shape
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault, Place
from wflint.frameworks.wfengine.callbacks import tasks_run
from wflint.frameworks.wfengine.model import StepMade
from wflint.frameworks.wfengine.tasks import TaskRun
from wflint.rules import Rule
from wflint.source.file import Site


def check(vm: Interpreter) -> Iterator[Fault]:
    for run in vm.noted(TaskRun):
        if run.pauses and run.orchestrator:
            yield _fault(run, run.place, f"is a worker of {run.orchestrator}")
    for made, step in vm.noted(StepMade):
        for run in tasks_run(vm, step):
            if run.pauses and not run.orchestrator:
                place = run.place._replace(callers=(*made.callers, made.at, *run.place.callers[1:]))
                where = f"runs inside step {shape.quoted(step.name)}"
                yield _fault(run, place, where, (made.at, "the step"))


def _fault(run: TaskRun, place: Place, where: str, *related: tuple[Site, str]) -> Fault:
    return Fault(
        RULE.code,
        f"a task that can pause {where}, which cannot resume it",
        place,
        label="a pause here becomes a failure",
        related=(*((site, "lets the task pause") for site in run.pauses.values()), *related),
        culprit=tuple(run.pauses.values()),
    )


RULE = Rule(
    code="AWF301",
    name="durable-task-nested",
    what="""
        A task with `approval="durable"` or a `review` is the worker of `cascade`, `verify` or
        `teacher`, is a member of a `team`, or is run inside a function step.

        A verifier and a team's lead are not reported: the engine keeps them from pausing.
    """,
    why="""
        Only the top-level caller can resume a task. An orchestrator stops at a pause and returns
        a failure, and a step that returns one crashes its run. Resuming then finishes that one
        task, but not the work around it.
    """,
    example="""
        from wfengine import Task, cascade


        async def deploy(runner):
            task = Task("Deploy the release.", approval="durable")
            return await cascade(runner, task, models=["small", "large"])
    """,
    instead="""
        from wfengine import Task, cascade


        async def deploy(runner):
            plan = await cascade(runner, Task("Plan the release."), models=["small", "large"])
            return await runner.run_task(Task(f"Deploy: {plan.output}", approval="durable"))
    """,
    help="run the task from the top level, or use a policy that cannot pause",
    severity="warning",
    legacy=check,
)
