from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.tasks import RunInStep, WorkerRun
from wflint.findings import Related
from wflint.rules import Fault, Rule


def check(facts: Facts) -> Iterator[Fault]:
    for worker in facts.of(WorkerRun):
        yield _fault(worker, f"is a worker of {worker.orchestrator}")
    for run in facts.of(RunInStep):
        yield _fault(run, f"runs inside step {run.step}", Related(run.step_at, "the step"))


def _fault(run: WorkerRun | RunInStep, role: str, *related: Related) -> Fault:
    arguments = tuple(pause.allowed_at for pause in run.pauses)
    return Fault(
        f"a task that can pause {role}, which cannot resume it",
        run.where,
        label="a pause here becomes a failure",
        related=(*(Related(at, "lets the task pause") for at in arguments), *related),
        culprit=arguments,
    )


RULE = Rule(
    code="AWF301",
    name="durable-task-nested",
    what="""
        A task with `approval="durable"` or a `review` is the worker of `cascade`, `verify` or
        `teacher`, is a member of a `team`, or is run inside a function step.

        A verifier and a team's lead are not reported: the engine keeps them from pausing. Nor
        is an orchestrator with an `id`, which carries on when it is called again.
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
    help="run it from the top level, give the orchestrator an id, or use a policy with no pause",
    severity="warning",
    check=check,
)
