from wflint.rules import Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

RULE = Rule(
    code="AWF508",
    name="replayed-action",
    what="""
        A loop acts on an approval and then pauses again.

        Calls that only collect or log, `@task` functions, and an action after which the loop ends
        do not count.
    """,
    why="""
        Each resume runs the node again from its start, replaying the earlier answers. The first
        approved action is repeated once for every later pause.
    """,
    example="""
        from langgraph.types import interrupt
        from mailer import send


        def notify(state):
            for address in state["addresses"]:
                if interrupt(f"Mail {address}?") == "yes":
                    send(address)
    """,
    instead="""
        from langgraph.types import interrupt
        from mailer import send


        def notify(state):
            approved = [each for each in state["addresses"] if interrupt(f"Mail {each}?") == "yes"]
            for address in approved:
                send(address)
    """,
    help="collect every answer first and act afterwards, or make the action a @task",
    severity="warning",
    seen_on=SEEN_ON,
)
