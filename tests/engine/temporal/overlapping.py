"""The workflow of fixtures/stored-runs/format-1-overlaps, whose steps ended in no fixed order."""

import asyncio
import random

from wfengine import Questionnaire, Retry, Step, Workflow


async def work(ctx) -> str:
    await asyncio.sleep(random.choice([0, 0, 0.05]))
    if ctx.path.endswith("flaky") and ctx.attempt == 1:
        raise ValueError
    return ctx.path


plain, flaky = Step("plain", work), Step("flaky", work, retry=Retry(2, backoff=0.01))
ask = Questionnaire("ask", output=dict)
rows = Workflow("rows").foreach(plain, items=[1, 2, 3], concurrency=2).then(flaky).commit()
asking = Workflow("asking").then(plain).then(ask).then(flaky).commit()
item = Workflow("item").parallel([rows, asking, plain]).then(plain).commit()
flow = Workflow("overlaps").foreach(item, items=[1, 2, 3], concurrency=2).commit()
