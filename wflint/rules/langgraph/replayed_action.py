from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.actions import Action, Asking
from wflint.rules import Fault, Rule
from wflint.rules.queries.effects import is_effect, parting
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON


def check(facts: Facts) -> Iterator[Fault]:
    for asking in facts.of(Asking):
        if asking.framework != "langgraph" or asking.is_inner:
            continue
        in_the_loop = (each for each in asking.between if each.loops & asking.situation.loops)
        if action := next((each for each in in_the_loop if _acts(each, asking)), None):
            where, name = parting(action, asking)
            message = f"`{name}` runs again each time a later round is resumed"
            pause = asking.witness
            yield Fault(message, where, "acts between two pauses", pause.calls[-1:], (pause.note,))


def _acts(action: Action, asking: Asking) -> bool:
    """A helper that an answer allows, and that only prints the item, stands in for an action."""
    where, _ = parting(action, asking)
    is_in_a_helper = where.at != action.where.at
    is_allowed = any(each.kind == "answer" for each in action.conditions)
    is_about_the_item = bool(action.arguments) and not any(
        each.kind == "answer" for each in action.arguments
    )
    is_stand_in = action.name == "builtins.print" and is_in_a_helper and is_about_the_item
    return is_effect(action) or (is_stand_in and is_allowed)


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
    check=check,
    blames_caller=False,
)
