from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF202",
    name="shared-key-in-overlap",
    what="""
        Steps that can run at once share a fixed resume key.

        That is a string or `resumable=True` under a concurrent `.foreach`, or the same key in
        two arms of a `.parallel`. `commit()` refuses these in the same words. The linter also
        counts a callback that returns a constant as fixed.
    """,
    why="""
        A conversation is safe only while one step writes to it. An execution holds its key
        until it finishes, and the run crashes if another wants it.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.", resumable="reviewer")
        flow = Workflow("audit").foreach(review, concurrency=3).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow, safe_key

        review = AgentStep("review", prompt="Review it.", resumable=lambda ctx: safe_key(ctx.item))
        flow = Workflow("audit").foreach(review, concurrency=3).commit()
    """,
    help="give each item or arm its own key, or run them one at a time",
    check=Refused("AWF202"),
)
