import logging

from langchain_core.runnables import RunnableConfig


async def count_turns(graph, session_id: str) -> int:
    try:
        snapshot = await graph.aget_state(
            config=RunnableConfig(configurable={"thread_id": session_id})
        )
        return len(snapshot.values.get("messages", []))
    except Exception as e:
        logging.warning("no count: %s", str(e)[:60])
    return 0
