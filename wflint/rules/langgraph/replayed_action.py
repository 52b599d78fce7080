from collections.abc import Iterator

from wflint.evaluate.faults import Fault
from wflint.evaluate.interpreter import Interpreter
from wflint.frameworks.langgraph.actions import actions_after
from wflint.frameworks.langgraph.model import FRAMEWORK, SEEN_ON
from wflint.frameworks.langgraph.nodes import trials
from wflint.frameworks.pausing import Pause, fault_with_witness
from wflint.rules import Rule
from wflint.source import syntax


def check(vm: Interpreter) -> Iterator[Fault]:
    trials(vm)
    asking = {site for pause in vm.noted(Pause) for site in pause.place.callers}
    for pause in vm.noted(Pause):
        for node, scope, _, depth in (
            pause.enclosures if pause.framework == FRAMEWORK and not pause.inner else ()
        ):
            if isinstance(node, syntax.For | syntax.While):
                way = (*pause.place.callers, pause.place.at)[depth:]
                actions = actions_after(vm, node, way, scope)
                for action in [each for each in actions if each not in asking][:1]:
                    place = pause.place._replace(at=action, callers=pause.place.callers[:depth])
                    message = f"`{action.excerpt()}` runs again each time a later round is resumed"
                    yield fault_with_witness(
                        RULE.code, message, place, "acts between two pauses", pause, depth
                    )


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
    legacy=check,
)
