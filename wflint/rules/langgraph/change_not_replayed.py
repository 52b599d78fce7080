from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.actions import LostChange
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON


def check(facts: Facts) -> Iterator[Fault]:
    for change in facts.of(LostChange):
        yield Fault(
            f"the task `{change.task}` changes an object of its caller's that is used after a"
            " pause, but a resume does not run the task again, so the change is lost",
            change.where,
            "is not done again on resume",
            (Related(change.called_at, "gives only the stored result"), *change.pause.calls[-1:]),
            help=f"return the new value from `{change.task}`, and let its caller keep that",
        )


RULE = Rule(
    code="AWF516",
    name="change-not-replayed",
    what="""
        A `@task` changes its argument, or a variable of the function around it, and that is used
        after a later pause.

        A value that the task returns does not count.
    """,
    why="""
        A resume runs the entrypoint again and makes its objects anew, but a finished task only
        gives its stored result. What it did to those objects is gone.
    """,
    example="""
        from langgraph.func import entrypoint, task
        from langgraph.types import interrupt


        @task
        def add_line(lines, item):
            lines.append(item)


        @entrypoint()
        def order(item):
            lines = []
            add_line(lines, item).result()
            return {"lines": lines, "answer": interrupt("Order?")}
    """,
    instead="""
        from langgraph.func import entrypoint, task
        from langgraph.types import interrupt


        @task
        def add_line(lines, item):
            return [*lines, item]


        @entrypoint()
        def order(item):
            lines = add_line([], item).result()
            return {"lines": lines, "answer": interrupt("Order?")}
    """,
    help="return the new value from the task",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
