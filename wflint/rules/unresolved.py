from collections.abc import Iterable, Iterator

from wflint.facts import Facts
from wflint.facts.unknowns import Followed, NotFollowed
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.loose_ends import loose_ends
from wflint.rules.queries.loose_ends.graphs import pauses_of_no_graph
from wflint.rules.queries.understood import understood


def check(facts: Facts) -> Iterator[Fault]:
    found = list(_unsettled(facts, (*facts.of(NotFollowed), *loose_ends(facts))))
    # A node or a tool that is not known is most likely what calls such a pause.
    if not any(each.needs_a_pause for each in found):
        found += _unsettled(facts, pauses_of_no_graph(facts))
    for lost in found:
        yield Fault(
            f"{lost.part} is not known: {lost.reason}",
            lost.where,
            related=(Related(lost.source, "from here"),),
            culprit=lost.part,
        )


def _unsettled(facts: Facts, candidates: Iterable[NotFollowed]) -> Iterator[NotFollowed]:
    settled = {(each.where.at, each.part) for each in facts.of(Followed)}
    has_pauses = any(each.kind in ("pause", "resume") for each in facts.derived(understood))
    for lost in candidates:
        key = lost.where.at, lost.part
        if key in settled or (lost.needs_a_pause and not has_pauses):
            continue
        if lost.is_shared:
            settled.add(key)
        yield lost


RULE = Rule(
    code="AWF901",
    name="unresolved",
    what="""
        The linter could not work out a part of a workflow.

        That is a step, a graph that is run on a thread, a node, a router, an edge, a tool, a
        policy of approval, or the checkpointer or thread of a resume. It is also a call that a
        limit on work cuts short, a statement that is too large to parse, a pause that no graph is
        seen to reach, a graph that can pause and is left to unknown code to run, or a graph with
        no checkpointer that a resume may or may not get. [What is
        followed](../what-is-followed.md#what-awf901-says) lists more. A place that any caller in
        the project does follow is not reported, nor is a LangGraph graph in a test.

        The summary of a check counts these places. The message says why. Turn the rule on
        with `--extend-select AWF901`; a bare `AWF` leaves it off.
    """,
    why="""
        The linter never runs your code, and what it cannot work out is never an error. This
        rule shows where a clean result means that it could not look. `commit()` still checks
        wfengine's parts when the program runs.
    """,
    example="""
        from acme_nodes import draft
        from langgraph.graph import StateGraph
        from langgraph.types import interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_node("draft", draft).compile()
    """,
    instead="""
        from langgraph.graph import StateGraph
        from langgraph.types import interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_node("draft", lambda state: {"text": "Hello."}).compile()
    """,
    help="build this part from values that are in the source, or check it by other means",
    severity="warning",
    on_by_default=False,
    check=check,
)
