"""The session finds these, since only it has both the findings and the comments."""

from wflint.rules import Rule

RULE = Rule(
    code="AWF904",
    name="unused-noqa",
    what="""
        A `# noqa` comment names one of wflint's codes, but its line has no such finding.

        A bare `# noqa` and the codes of other tools are left alone. A code counts as used even if
        its rule is not selected, since another run may select it.
    """,
    why="""
        The comment would hide a fault that is brought back later.
    """,
    example="""
        from langgraph.types import interrupt


        def review(state):
            return {"answer": interrupt("Ship it?")}  # noqa: AWF803
    """,
    instead="""
        from langgraph.types import interrupt


        def review(state):
            return {"answer": interrupt("Ship it?")}
    """,
    help="remove the code from the comment",
    severity="warning",
    on_by_default=False,
)
