"""Workflows and deps for `wfengine worker`. Their steps write to files in the working folder."""

import asyncio
import contextlib
import os
import signal
from pathlib import Path

from pydantic import BaseModel

from wfengine import Questionnaire, Workflow, step


class Verdict(BaseModel):
    pay: bool


def note(file, line):
    with Path(file).open("a") as output:
        print(line, file=output)


@step
def pay(verdict: Verdict, ctx):
    if verdict.pay:
        note("ledger", f"{ctx.run_id} {ctx.idempotency_key}")
    return ctx.deps


@step
async def hold(ctx):
    note("holders", os.getpid())
    while not Path("go").exists():
        await asyncio.sleep(0.01)


@step
async def kill(ctx):
    note("kills", ctx.run_id)
    await asyncio.sleep(0.1)
    os.kill(os.getpid(), signal.SIGKILL)


@step
async def outlast_a_kill():
    await asyncio.sleep(0.3)


@step
async def linger(ctx):
    await asyncio.sleep(ctx.index / 100)


approve = Questionnaire("approve", output=Verdict, show="Refund 5?\x1b[2J")
refund = Workflow("refund").then(approve).then(pay).commit()
busy = Workflow("busy").parallel([hold, refund]).commit()
_order = Workflow("order").then(linger).then(approve).then(pay).commit()
batch = Workflow("batch").foreach(_order, items=[0] * 12, concurrency=4).commit()
slow = Workflow("slow").then(hold).commit()
poison = Workflow("poison").then(kill).commit()
bystander = Workflow("bystander").then(outlast_a_kill).commit()

value = "the bank"


def factory():
    return value


async def async_factory():
    return value


@contextlib.contextmanager
def manager():
    yield value
    note("closed", "yes")


async def generator():
    yield value
    note("closed", "yes")


def broken():
    raise OSError("no bank")
