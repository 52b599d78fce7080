from collections.abc import Iterator, Sequence

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.actions import Action, Prompts
from wflint.facts.runs import Run
from wflint.facts.workflows import Node, Workflow
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import runs_calls_together, schedule_of, workflow_of


def check(facts: Facts) -> Iterator[Fault]:
    for prompts in (*facts.of(Prompts), *_of_graphs(facts)):
        arms = [(name, found[0]) for name, each in prompts.arms if (found := _unlocked(each))]
        if len(arms) < 2:
            continue
        (name, first), (other, second) = arms[:2]
        who = f"{name} and {other}" if name != other else f"several runs of {name}"
        is_stalling = first.holds_the_loop or second.holds_the_loop
        if is_stalling:
            outcome = "so each may stall the event loop, and the other with it"
        else:
            outcome = "so a line may go to the question that it was not typed for"
        yield Fault(
            f"{who} wait for the terminal in parts that run at once, {outcome}",
            first.where._replace(condition=prompts.where.condition).through(prompts.where),
            "waits for a line",
            (Related(second.where.at, "waits too"), Related(prompts.where.at, "runs them at once")),
            is_guess=is_stalling,
        )


def _unlocked(actions: Sequence[Action]) -> list[Action]:
    return [each for each in actions if each.effect.kind == "prompt" and not each.is_under_lock]


def _of_graphs(facts: Facts) -> Iterator[Prompts]:
    for graph in facts.of(Workflow):
        asking = {node.name: found for node in graph.nodes if (found := _of_node(facts, node))}
        runs = [each for each in facts.of(Run) if each.workflow] if asking else []
        runs = [
            each for each in runs if each.takes_input and workflow_of(facts, each.workflow) is graph
        ]
        if not asking or (runs and all(each.is_one_at_a_time for each in runs)):
            continue
        for step in schedule_of(facts, graph).steps:
            names = sorted(
                (each.name for each in step.running if each.name in asking), key=[*asking].index
            )
            yield Prompts(graph.where, tuple((quoted(name), asking[name]) for name in names))
        for node in graph.nodes:
            if runs_calls_together(graph, node):
                arms = ((quoted(tool.name or "a tool"), tool.actions) for tool in node.tools)
                yield Prompts(node.where, tuple(arms))


def _of_node(facts: Facts, node: Node) -> tuple[Action, ...]:
    inner = filter(None, (workflow_of(facts, each) for each in node.runs))
    nodes = (node, *(each for graph in inner for each in graph.nodes))
    return tuple(action for each in nodes for action in _unlocked(each.actions))


RULE = Rule(
    code="AWF812",
    name="prompts-overlap",
    what="""
        Nodes, steps, tools or threads that run at once each wait for the terminal, as `input()`
        does.

        One asking part beside others that do not ask is fine, and so are prompts under a lock.
    """,
    why="""
        There is one terminal. Both questions appear together, and the first line that is typed
        goes to whichever call gets it, so a yes can approve the other question.
    """,
    example="""
        from wfengine import Step, Workflow

        legal = Step("legal", lambda: input("Legal agrees? "))
        finance = Step("finance", lambda: input("Finance agrees? "))
        flow = Workflow("sign").parallel([legal, finance]).commit()
    """,
    instead="""
        from wfengine import Step, Workflow

        legal = Step("legal", lambda: input("Legal agrees? "))
        finance = Step("finance", lambda: input("Finance agrees? "))
        flow = Workflow("sign").then(legal).then(finance).commit()
    """,
    help="ask one after another, hold a lock while asking, or use the framework's own pause",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
