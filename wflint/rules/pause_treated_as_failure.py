from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.tasks import AfterTask
from wflint.findings import Related
from wflint.rules import Fault, Rule

_ACTIONS = {"run": "runs a task again or escalates", "release": "releases its session"}
_HINT = "a pause shows only in this result's checkpoint_token and error_code"


def check(facts: Facts) -> Iterator[Fault]:
    for after in facts.of(AfterTask):
        statuses = " or ".join(quoted(pause.status) for pause in after.unchecked)
        arguments = tuple(pause.allowed_at for pause in after.unchecked)
        yield Fault(
            f"a task may be paused as {statuses}, but the code {_ACTIONS[after.sequel]}",
            after.where,
            label="is reached while the task waits for a person",
            related=(
                Related(after.result_at, _HINT if after.is_mapped else "may give a pause"),
                *(Related(at, "lets the task pause") for at in arguments),
            ),
            culprit=arguments,
        )


RULE = Rule(
    code="AWF302",
    name="pause-treated-as-failure",
    what="""
        The result of a task that can pause leads to a re-run, an escalation or a release, with no
        check for each kind of pause that the task can make.

        `is_durable_pause`, comparisons of the status, `match` and early returns all count as
        checks. A result from an orchestrator or from `map_nested_suspend` has the status
        `failed`, so check its `checkpoint_token` or `error_code`. A result that is handed to code
        that the linter cannot follow is taken to be checked there.
    """,
    why="""
        A paused task has not failed: it waits for a person. Running it again repeats its work and
        leaves a checkpoint that nobody answers. Releasing its session raises.
    """,
    example="""
        from wfengine import Task


        async def deploy(runner):
            task = Task("Deploy the release.", approval="durable")
            result = await runner.run_task(task)
            if result.status != "completed":
                result = await runner.run_task(task)
            return result
    """,
    instead="""
        from wfengine import Task, is_durable_pause


        async def deploy(runner):
            task = Task("Deploy the release.", approval="durable")
            result = await runner.run_task(task)
            if is_durable_pause(result.status):
                return result
            if result.status != "completed":
                result = await runner.run_task(task)
            return result
    """,
    help="return or resume a paused result first; is_durable_pause(result.status) tells",
    severity="warning",
    check=check,
)
