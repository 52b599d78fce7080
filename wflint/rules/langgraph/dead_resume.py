from wflint.rules import Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

RULE = Rule(
    code="AWF505",
    name="dead-resume",
    what="""
        A resume cannot reach its pause.

        Its value is `None` or `{}`; its thread id or in-memory checkpointer has only just been
        made; or the graph has no checkpointer.
    """,
    why="""
        The answer is dropped or the call raises, and the paused run waits for ever. `False`, `0`,
        `""` and `[]` are accepted as answers.
    """,
    example="""
        import uuid

        from langgraph.types import Command


        def start(graph):
            thread_id = str(uuid.uuid4())
            graph.invoke({}, {"configurable": {"thread_id": thread_id}})
            return thread_id


        def answer(graph, thread_id, text):
            config = {"configurable": {"thread_id": str(uuid.uuid4())}}
            return graph.invoke(Command(resume=text), config)
    """,
    instead="""
        import uuid

        from langgraph.types import Command


        def start(graph):
            thread_id = str(uuid.uuid4())
            graph.invoke({}, {"configurable": {"thread_id": thread_id}})
            return thread_id


        def answer(graph, thread_id, text):
            config = {"configurable": {"thread_id": thread_id}}
            return graph.invoke(Command(resume=text), config)
    """,
    help="resume with a value, on the thread and checkpointer that hold the pause",
    seen_on=SEEN_ON,
)
