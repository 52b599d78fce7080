from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault
from wflint.frameworks.wfengine.tasks import PauseIgnored
from wflint.rules import Rule


def check(vm: Interpreter) -> Iterator[Fault]:
    for place, action, source, pauses in vm.noted(PauseIgnored):
        statuses = " or ".join(map(quoted, pauses))
        hint = "a pause shows only in this result's checkpoint_token and error_code"
        yield Fault(
            RULE.code,
            f"a task may be paused as {statuses}, but the code {action}",
            # The tests of the result that lead here are the fault, not a condition of it.
            place._replace(circumstances=source.place.circumstances),
            label="is reached while the task waits for a person",
            related=(
                (source.result.at, hint if source.result.is_mapped else "may give a pause"),
                *((source.pauses[pause], "lets the task pause") for pause in pauses),
            ),
            culprit=tuple(source.pauses[pause] for pause in pauses),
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
    legacy=check,
)
