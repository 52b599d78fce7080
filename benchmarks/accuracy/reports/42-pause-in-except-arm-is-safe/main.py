import asyncio

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

SIGNED_IN = set()


class MustSignIn(Exception):
    pass


async def read_calendar(day):
    if "calendar" not in SIGNED_IN:
        raise MustSignIn("calendar")
    return f"{day}: free"


def with_sign_in(inner):
    async def guarded(argument):
        try:
            return await inner(argument)
        except MustSignIn as exc:
            interrupt({"sign_in": str(exc)})
            return await inner(argument)
        except Exception as exc:
            return f"tool error: {exc}"

    return guarded


async def look(state):
    return {"messages": [("ai", await with_sign_in(read_calendar)("Monday"))]}


async def main():
    graph = (
        StateGraph(MessagesState).add_node(look).add_edge(START, "look").compile(InMemorySaver())
    )
    config = {"configurable": {"thread_id": "l"}}
    print("paused:", "__interrupt__" in await graph.ainvoke({"messages": []}, config))
    SIGNED_IN.add("calendar")
    print((await graph.ainvoke(Command(resume=True), config))["messages"][-1].content)


asyncio.run(main())
