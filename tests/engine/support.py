import asyncio
import functools

from wfengine import AgentStep, CommitError, Step, Workflow


def agent(name="agent", **options):
    return AgentStep(name, **{"prompt": "Go.", **options})


def asker(name="asker", **options):
    return agent(name, asks=True, output=dict, **options)


def function(name="function", **options):
    return Step(name, **{"fn": lambda: None, **options})


def always(ctx):
    return True


def flow(name="flow", **options):
    return Workflow(name, **options)


def violations(builder):
    try:
        builder.commit()
    except CommitError as error:
        return error.violations
    return ()


def codes(builder):
    return [violation.code for violation in violations(builder)]


def in_loop(test):
    """Runs an async test, and fails it if it hangs."""

    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), 240))

    return run


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)
