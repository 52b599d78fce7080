from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF406",
    name="invalid-option",
    what="""
        An option has a value that it does not take, such as `approval="Durable"`,
        `max_iterations=0` or a condition that is not callable.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        Otherwise the mistake would show only when the run reached that node, perhaps after paid
        model calls and a person's answers.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        deploy = AgentStep("deploy", prompt="Deploy the service.", approval="Durable")
        flow = Workflow("release").then(deploy).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        deploy = AgentStep("deploy", prompt="Deploy the service.", approval="durable")
        flow = Workflow("release").then(deploy).commit()
    """,
    help="give the option one of the values that it takes",
    check=Refused("AWF406"),
)
