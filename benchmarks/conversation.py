"""Measures what wfengine adds to a conversation as it grows, and prints a table in Markdown."""

import argparse
import asyncio
import cProfile
import statistics
import time
from collections.abc import Callable, Coroutine
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

from pydantic_ai import Agent, ModelMessage, ModelResponse, RequestUsage, TextPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from wfengine import AgentStep, Runner, Workflow

_SHORT, _LONG = 40, 400
_PROMPT, _REPLY = "Tell me more. " * 10, "Here is some more. " * 25


async def _reply(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    return ModelResponse([TextPart(_REPLY)], usage=RequestUsage(input_tokens=1, output_tokens=1))


async def _bare(turns: int, folder: Path) -> None:
    agent = Agent(FunctionModel(_reply))
    messages: list[ModelMessage] = []
    for _ in range(turns):
        messages = (await agent.run(_PROMPT, message_history=messages)).all_messages()
    assert len(messages) == 2 * turns


async def _ours(turns: int, folder: Path) -> None:
    step = AgentStep("turn", prompt=_PROMPT)
    flow = Workflow("talk", model=FunctionModel(_reply)).foreach(step).commit()
    run = await Runner(folder).run(flow, list(range(turns)))
    assert run.output == [_REPLY] * turns, run.error


def _timed(
    work: Callable[[int, Path], Coroutine[Any, Any, None]], turns: int, folder: Path
) -> tuple[float, float]:
    """CPU seconds, which a busy machine disturbs least: in all, and outside `Agent.run`."""
    inside, run = 0.0, Agent.run

    async def timed_run(*args: Any, **kwargs: Any) -> Any:
        nonlocal inside
        start = time.process_time()
        result = await run(*args, **kwargs)
        inside += time.process_time() - start
        return result

    with mock.patch.object(Agent, "run", timed_run):
        start = time.process_time()
        asyncio.run(work(turns, folder))
        seconds = time.process_time() - start
    return seconds, seconds - inside


def _calls_over_bare(turns: int, folder: Path) -> int:
    """A count, since the difference of two long times would be mostly noise."""
    counts = []
    for work in (_ours, _bare):
        with cProfile.Profile() as profile:
            asyncio.run(work(turns, folder))
        counts.append(sum(each.callcount for each in profile.getstats()))
    return counts[0] - counts[1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.conversation", description=__doc__)
    parser.add_argument("--folder", default=".", help="a folder on the disk to measure")
    parser.add_argument("--repeats", type=int, default=3, help="rounds for each median")
    options = parser.parse_args()
    if options.repeats < 1 or not Path(options.folder).is_dir():
        parser.error("--repeats must be at least 1, and --folder must exist")

    rounds: dict[int, list[tuple[float, ...]]] = {_SHORT: [], _LONG: []}
    with TemporaryDirectory(prefix=".benchmark-", dir=options.folder) as name:
        _timed(_ours, _SHORT, Path(name))  # Warms the caches.
        for _ in range(options.repeats):
            for turns, costs in rounds.items():
                bare, _ = _timed(_bare, turns, Path(name))
                ours, outside = _timed(_ours, turns, Path(name))
                costs.append((bare, ours, outside))
        few, many = (_calls_over_bare(turns, Path(name)) for turns in rounds)

    print(f"| | {_SHORT} turns | {_LONG} turns | Ratio |\n| --- | --- | --- | --- |")
    titles = ("Bare pydantic-ai", "wfengine", "wfengine outside `Agent.run`")
    for index, title in enumerate(titles):
        short, long = (statistics.median(cost[index] for cost in each) for each in rounds.values())
        print(f"| {title} | {short:.3f} s | {long:.3f} s | {long / short:.1f} |")
    print(f"| Function calls over bare pydantic-ai | {few:,} | {many:,} | {many / few:.1f} |")


if __name__ == "__main__":
    main()
