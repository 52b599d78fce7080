from wflint.rules import Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

RULE = Rule(
    code="AWF503",
    name="resume-without-ids",
    what="""
        Several pauses share a step, and the resume value provably is no map of interrupt ids.

        Pausing in parallel nodes or `Send` branches is fine when each is resumed by its id.
    """,
    why="""
        With more than one pause pending, LangGraph raises on any other value. A fan-out that is
        tested with one item passes, and fails in production with two.
    """,
    example="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict)
        for team in ("legal", "finance"):
            builder.add_node(team, lambda state: interrupt("Sign off?") and None)
            builder.add_edge(START, team)
        graph = builder.compile(checkpointer=InMemorySaver())

        config = {"configurable": {"thread_id": "deal-1"}}
        paused = graph.invoke({}, config)
        graph.invoke(Command(resume="yes"), config)
    """,
    instead="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict)
        for team in ("legal", "finance"):
            builder.add_node(team, lambda state: interrupt("Sign off?") and None)
            builder.add_edge(START, team)
        graph = builder.compile(checkpointer=InMemorySaver())

        config = {"configurable": {"thread_id": "deal-1"}}
        paused = graph.invoke({}, config)
        graph.invoke(Command(resume={each.id: "yes" for each in paused["__interrupt__"]}), config)
    """,
    help="resume with {interrupt.id: answer} for each pending interrupt",
    seen_on=SEEN_ON,
)
