from collections.abc import Hashable, Iterable, Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.actions import Action, Asking
from wflint.facts.runs import Run
from wflint.facts.values import Constant, Data, Mapping, options
from wflint.facts.workflows import Node, Workflow
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.effects import adds_up, explained, parting, repeated_in_a_loop
from wflint.rules.queries.outside_runs import replayed_askings_in_use
from wflint.rules.queries.swallowing import is_swallowed_on_its_way
from wflint.rules.queries.variation import is_cached, variations
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import runs_calls_together


def check(facts: Facts) -> Iterator[Fault]:
    askings = facts.derived(replayed_askings_in_use)
    reported = {at for each in askings for at in _reported_otherwise(facts, each)}
    # A loop that acts between its pauses is one fault, however many effects it has.
    loops = {loop for each in askings if repeated_in_a_loop(each) for loop in each.situation.loops}
    for asking in askings:
        if is_swallowed_on_its_way(facts, asking):  # Nothing is resumed, and AWF501 says why.
            continue
        # A helper that is called again and again is reported at its first call.
        repeated = (e for e in asking.before if e.unless_set.isdisjoint(facts.derived(_set_later)))
        effects = _first_of_each_place(filter(adds_up, repeated))
        # Of the calls that only cost money, one tells the story.
        paid = [
            each
            for each in asking.before
            if each.effect.kind == "model" and not is_cached(each, asking)
        ]
        for action in (*effects, *(() if any(variations(facts, asking)) else paid[:1])):
            way = (*action.where.callers, action.where.at)
            if reported.isdisjoint(way) and loops.isdisjoint(action.loops):
                yield _before(action, asking)
    for graph in facts.of(Workflow):
        for node in graph.nodes:
            if not graph.is_in_a_test and runs_calls_together(graph, node):
                yield from _beside(node)


def _set_later(facts: Facts) -> set[Hashable]:
    """The keys that some resume sets, in the state or in its config."""
    given: list[Data | None] = []
    for run in facts.of(Run):
        given += (each.fields.get("update") for each in run.commands)
        given += [run.config] if run.answers else [run.input] if run.verb == "update" else []
    mappings = (each for one in given for each in options(one) if isinstance(each, Mapping))
    entries = (entry for each in mappings for entry in each.entries)
    return {key for key, value in entries if not isinstance(value, Constant) or value.value}


def _first_of_each_place(actions: Iterable[Action]) -> list[Action]:
    first: dict[Hashable, Action] = {}
    for action in actions:
        first.setdefault((action.where.at, action.names_on_the_way), action)
    return list(first.values())


def _reported_otherwise(facts: Facts, asking: Asking) -> Iterator[Location]:
    for action in (each.action for each in variations(facts, asking)):
        if action.effect.kind == "model":
            yield parting(action, asking)[0].at


def _does(action: Action) -> str:
    return action.effect.does + (" (going by its name)" if action.effect.is_guess else "")


def _before(action: Action, asking: Asking) -> Fault:
    where, name = parting(action, asking)
    unit = asking.situation.entry.name
    pause = f"`{unit}` pauses" if unit else "the pause"
    return Fault(
        f"`{name}` {_does(action)} before {pause}, and does so again on each resume",
        where,
        "runs again on resume",
        (*explained(action, where), *asking.witness.calls[-1:]),
        (asking.witness.note,),
        help=asking.advice
        or f"move `{name}` after the pause or into a node of its own, or make it a @task",
    )


def _beside(node: Node) -> Iterator[Fault]:
    pausing = next((tool for tool in node.tools if tool.pause), None)
    acting = (
        (tool, action)
        for tool in node.tools
        for action in tool.actions
        if not tool.pause and adds_up(action)
    )
    tool, action = next(acting, (None, None))
    if pausing and pausing.pause and tool and action:
        name, other = (quoted(each.name or "a tool") for each in (tool, pausing))
        yield Fault(
            f"the tool {name} {_does(action)}, and runs again on resume"
            f" if the model calls it together with {other}, which pauses",
            node.where,
            "runs all the calls of a turn as one unit",
            (Related(action.where.at, action.effect.does), *pausing.pause.calls[-1:]),
            help="give each call a node of its own with Send, or set parallel_tool_calls=False",
        )


RULE = Rule(
    code="AWF803",
    name="effect-before-pause",
    what="""
        An [effect](../effects.md) runs before a pause in the node, tool or entrypoint that a resume
        runs again, or beside a pausing tool in one `ToolNode`.

        The effect must be seen to add up, as a mail, a payment, an `INSERT` or a call of a model
        does. A write that may bear repeating does not count unless `extend-effects` names it. Nor
        does a `@task`, a call with an idempotency key, or an effect that is skipped once a record
        or the resume shows that it was done. A node is not run again if the project only ever gets
        past it with `update_state(as_node=...)`. A function or tool that nothing uses, in a file
        that builds no graph, is left alone.
    """,
    why="""
        A resume does not go on from the pause. It runs the function again from its first line, so
        the mail is sent twice, or the model is paid twice.
    """,
    example="""
        import requests
        from langgraph.types import interrupt


        def review(state):
            requests.post(state["webhook"], json={"text": "Please review"})
            return {"answer": interrupt("Ship it?")}
    """,
    instead="""
        import requests
        from langgraph.types import interrupt


        def notify(state):
            requests.post(state["webhook"], json={"text": "Please review"})


        def review(state):
            return {"answer": interrupt("Ship it?")}
    """,
    help="move it after the pause or into a node of its own, or make it a @task",
    severity="warning",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
