from collections.abc import Iterator

from wflint.facts import Facts
from wflint.rules import Fault, Rule
from wflint.rules.queries.effects import parting, repeated_in_a_loop
from wflint.rules.queries.outside_runs import replayed_askings
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON


def check(facts: Facts) -> Iterator[Fault]:
    for asking in facts.derived(replayed_askings):
        for action in repeated_in_a_loop(asking)[:1] if asking.framework == "langgraph" else ():
            where, name = parting(action, asking)
            message = f"`{name}` runs again each time a later round is resumed"
            pause = asking.witness
            yield Fault(message, where, "acts between two pauses", pause.calls[-1:], (pause.note,))


RULE = Rule(
    code="AWF508",
    name="replayed-action",
    what="""
        A loop acts on an approval and then pauses again.

        An action is a call that [has an effect](../effects.md). Calls that only collect or log,
        upserts, `@task` functions, and an action after which the loop ends do not count.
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
    check=check,
    blames_caller=False,
)
