"""The workload on LangGraph and DBOS, each with every step's result synced to SQLite."""

import asyncio
import inspect
import operator
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, TypedDict

from dbos import DBOS
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt

from benchmarks.engine.workload import (
    CONCURRENCY,
    ITEMS,
    STEPS,
    StepFunction,
    Work,
    concurrently,
    increment_async,
)

_SYNCHRONOUS_FULL = 2
_POLL_SECONDS = 0.1  # DBOS's default of 1 s would leave its clients idle.


def _durable_database(path: Path) -> str:
    """In WAL mode, SQLite's fastest. The peers leave `synchronous` at the build's default."""
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("CREATE TABLE opens_the_wal (unused)")
        if database.execute("PRAGMA synchronous").fetchone()[0] < _SYNCHRONOUS_FULL:
            raise RuntimeError("this build of SQLite does not fsync each commit in WAL mode")
    return str(path)


class _Counter(TypedDict):
    number: int


class _Batch(TypedDict):
    items: list[int]
    results: Annotated[list[int], operator.add]


class LangGraph:
    def __init__(self, folder: Path) -> None:
        self._database = _durable_database(folder / "langgraph.sqlite")

    def sequence(self, function: StepFunction) -> Work:
        def node(state: _Counter) -> _Counter:
            return {"number": function(state["number"])}

        async def async_node(state: _Counter) -> _Counter:
            return {"number": await function(state["number"])}

        is_async = inspect.iscoroutinefunction(function)
        # A loop is LangGraph's best case: in a chain, each checkpoint grows with the nodes.
        graph = StateGraph(_Counter).add_node("step", async_node if is_async else node)
        graph.add_edge(START, "step")
        graph.add_conditional_edges("step", lambda s: "step" if s["number"] < STEPS else END)
        run = self._work(graph, {"number": 0}, is_async=is_async)
        return lambda: run()["number"]

    def fan_out(self, function: StepFunction) -> Work:
        def node(state: _Counter) -> dict[str, list[int]]:
            return {"results": [function(state["number"])]}

        async def async_node(state: _Counter) -> dict[str, list[int]]:
            return {"results": [await function(state["number"])]}

        is_async = inspect.iscoroutinefunction(function)
        graph = StateGraph(_Batch).add_node("item", async_node if is_async else node)
        graph.add_conditional_edges(
            START, lambda state: [Send("item", {"number": item}) for item in state["items"]]
        )
        run = self._work(graph, {"items": list(range(ITEMS))}, is_async=is_async)
        return lambda: run()["results"]

    def paused_runs(self, count: int) -> Work:
        async def node(state: _Counter) -> _Counter:
            return {"number": state["number"] + 1}

        async def ask(state: _Counter) -> _Counter:
            return {"number": interrupt("How many?")}

        builder = StateGraph(_Counter)
        builder.add_sequence([("first", node), ("ask", ask), ("second", node), ("third", node)])
        graph = builder.add_edge(START, "first").compile()

        async def one(number: int) -> Any:
            config: RunnableConfig = {"configurable": {"thread_id": str(uuid.uuid4())}}
            await graph.ainvoke({"number": 0}, config, durability="sync")
            return (await graph.ainvoke(Command(resume=number), config, durability="sync"))[
                "number"
            ]

        async def run() -> list[Any]:
            async with AsyncSqliteSaver.from_conn_string(self._database) as graph.checkpointer:
                return await concurrently(one, count)

        return lambda: asyncio.run(run())

    def _work(self, builder: "StateGraph[Any]", state: object, *, is_async: bool) -> Work:
        graph = builder.compile()

        def new_run() -> RunnableConfig:
            return {
                "configurable": {"thread_id": str(uuid.uuid4())},
                "max_concurrency": CONCURRENCY,
                "recursion_limit": 2 * STEPS,
            }

        def run() -> Any:
            with SqliteSaver.from_conn_string(self._database) as graph.checkpointer:
                return graph.invoke(state, new_run(), durability="sync")

        async def run_async() -> Any:
            async with AsyncSqliteSaver.from_conn_string(self._database) as graph.checkpointer:
                return await graph.ainvoke(state, new_run(), durability="sync")

        return (lambda: asyncio.run(run_async())) if is_async else run


@DBOS.workflow()
def _dbos_sequence(function: StepFunction) -> int:
    number = 0
    for _ in range(STEPS):
        number = DBOS.run_step(None, function, number)
    return number


@DBOS.workflow()
async def _dbos_sequence_async(function: StepFunction) -> int:
    number = 0
    for _ in range(STEPS):
        number = await DBOS.run_step_async(None, function, number)
    return number


@DBOS.workflow()
async def _dbos_fan_out(function: StepFunction, items: list[int]) -> list[int]:
    # In batches, because DBOS needs steps to start in a fixed order. A queue would add a
    # workflow for each item.
    results: list[int] = []
    for start in range(0, len(items), CONCURRENCY):
        batch = items[start : start + CONCURRENCY]
        results += await asyncio.gather(*(DBOS.run_step_async(None, function, i) for i in batch))
    return results


@DBOS.workflow()
async def _dbos_paused() -> int:
    await DBOS.run_step_async(None, increment_async, 0)
    number = await DBOS.recv_async(timeout_seconds=600)
    number = await DBOS.run_step_async(None, increment_async, number)
    return await DBOS.run_step_async(None, increment_async, number)


class Dbos:
    """One for each process. Given no key, DBOS does not connect to Conductor."""

    def __init__(self, folder: Path) -> None:
        database = _durable_database(folder / "dbos.sqlite")
        DBOS(
            config={
                "name": "benchmark",
                "system_database_url": f"sqlite:///{database}",
                "enable_otlp": False,
                "log_level": "ERROR",
                "notification_listener_polling_interval_sec": _POLL_SECONDS,
            }
        )
        DBOS.launch()
        # DBOS makes its own thread pool the loop's default, which closing a loop would shut down.
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    def sequence(self, function: StepFunction) -> Work:
        if inspect.iscoroutinefunction(function):
            return lambda: self._loop.run(_dbos_sequence_async(function))
        return lambda: _dbos_sequence(function)

    def fan_out(self, function: StepFunction) -> Work:
        return lambda: self._loop.run(_dbos_fan_out(function, list(range(ITEMS))))

    def paused_runs(self, count: int) -> Work:
        async def one(number: int) -> int:
            handle = await DBOS.start_workflow_async(_dbos_paused)
            await DBOS.send_async(handle.workflow_id, number)  # It need not wait for the pause.
            return await handle.get_result(polling_interval_sec=_POLL_SECONDS)

        return lambda: self._loop.run(concurrently(one, count))

    def close(self) -> None:
        DBOS.destroy()
        self._loop.close()
