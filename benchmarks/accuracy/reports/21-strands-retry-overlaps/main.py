import asyncio

from offline import Counting
from strands import Agent

agent = Agent(model=Counting(), callback_handler=None)


async def handle(prompt):
    return await agent.invoke_async(prompt)


async def with_retry(prompt):
    first = asyncio.create_task(handle(prompt))
    done, _ = await asyncio.wait([first], timeout=0.05)
    if done:
        return first.result()
    return await handle(prompt)


print(asyncio.run(with_retry("status?")))
