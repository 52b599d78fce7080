from wflint.rules import Rule

RULE = Rule(
    code="AWF408",
    name="unreadable-result",
    what="""
        `ctx.result` names a sibling arm of the same `.parallel`, or a later node of the same
        workflow.

        `commit()` cannot see inside a callback, so only the linter reports this.
    """,
    why="""
        A sibling may still be running, so reading it raises. A later node has not run, so it
        reads as `None`. Either way the step never gets the value that it was written for.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        draft = AgentStep("draft", prompt="Draft the notes.")
        check = AgentStep("check", prompt=lambda ctx: f"Check {ctx.result('draft')}")
        flow = Workflow("notes").parallel([draft, check]).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        draft = AgentStep("draft", prompt="Draft the notes.")
        check = AgentStep("check", prompt=lambda ctx: f"Check {ctx.result('draft')}")
        flow = Workflow("notes").then(draft).then(check).commit()
    """,
    help="run the step that is read before the step that reads it",
)
