import asyncio

from langchain_core.messages import HumanMessage


def to_graph_input(raw):
    if raw is None:
        return {}
    return {**raw, "messages": [HumanMessage(m["content"]) for m in raw.get("messages", [])]}


async def drive(*, factory, saver, graph_input, config):
    agent = factory()
    agent.checkpointer = saver
    return [
        str(chunk)
        async for chunk in agent.astream(graph_input, config=config, stream_mode="updates")
    ]


async def launch(body, thread_id, request, factory):
    graph_input = to_graph_input(body.input)
    config = {"configurable": {"thread_id": thread_id}}
    return await asyncio.create_task(
        drive(
            factory=factory, saver=request.app.state.saver, graph_input=graph_input, config=config
        )
    )
