from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF404",
    name="not-a-step",
    what="""
        A body is neither a step nor a committed workflow: it is a bare function, an uncommitted
        builder or another value.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        A step carries the name and schemas under which its result is stored. A builder can
        still change, so only the snapshot that `commit()` takes can be nested.
    """,
    example="""
        from wfengine import Workflow


        def count(paths: list[str]) -> int:
            return len(paths)


        flow = Workflow("audit").then(count).commit()
    """,
    instead="""
        from wfengine import Workflow, step


        @step
        def count(paths: list[str]) -> int:
            return len(paths)


        flow = Workflow("audit").then(count).commit()
    """,
    help="decorate a function with @step, and call .commit() on a nested workflow",
    check=Refused("AWF404"),
)
