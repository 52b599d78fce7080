from wflint.rules import Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

RULE = Rule(
    code="AWF504",
    name="approval-bypassed",
    what="""
        A node that an approval guards can run before the answer, or whatever the answer is.

        That is a fixed edge beside `Command(goto=...)` or a router, another edge that reaches the
        node sooner, or an `interrupt_on` key that names none of the agent's tools.
    """,
    why="""
        Edges add up: LangGraph starts a node when any one of them fires. The person is asked and
        says no, and the action has run all the same.
    """,
    example="""
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import Command, interrupt


        def approve(state):
            return Command(goto="deploy" if interrupt("Deploy?") == "yes" else END)


        builder = StateGraph(dict)
        builder.add_node(approve)
        builder.add_node("deploy", lambda state: print("deployed"))
        builder.add_edge(START, "approve")
        builder.add_edge("approve", "deploy")
        graph = builder.compile()
    """,
    instead="""
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import Command, interrupt


        def approve(state):
            return Command(goto="deploy" if interrupt("Deploy?") == "yes" else END)


        builder = StateGraph(dict)
        builder.add_node(approve)
        builder.add_node("deploy", lambda state: print("deployed"))
        builder.add_edge(START, "approve")
        graph = builder.compile()
    """,
    help="remove the extra edge, join with add_edge([a, b], c), or name the tool exactly",
    seen_on=SEEN_ON,
)
