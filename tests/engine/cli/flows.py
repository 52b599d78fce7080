"""Workflows for the command to run."""

import asyncio
import enum
import os
from pathlib import Path

from pydantic import BaseModel, Field

from wfengine import Questionnaire, Workflow, step

HOSTILE = "[bold]x[/nope] :smile: \x1b]0;title\x07"


class Size(enum.StrEnum):
    SMALL = "small"
    LARGE = "large"


class Address(BaseModel):
    city: str


class Order(BaseModel):
    name: str = Field(description="Who it is for")
    count: int = Field(gt=0)
    weight: float = 1.5
    gift: bool
    size: Size
    note: str | None = None
    tags: list[str]
    address: Address
    billing: Address | None = None
    stops: list[Address] = []


class Verdict(BaseModel):
    ship: bool
    remark: str = "it's $fine"


@step
def noisy(value):
    print("from print", HOSTILE)
    os.system("echo from a child")
    return value


@step
def broken():
    raise ValueError(HOSTILE)


@step
def first():
    with Path("first.log").open("a") as log:
        log.write("ran\n")


@step
async def wait():
    print("waiting for go")
    while not Path("go").exists():
        await asyncio.sleep(0.02)
    return "went"


verdict = Questionnaire("it's ok?", output=Verdict, show=HOSTILE)
echo = Workflow("echo").then(noisy).commit()
crash = Workflow("crash").then(broken).commit()
slow = Workflow("slow").then(first).then(wait).commit()
order = Workflow("order").then(Questionnaire("ask", output=Order)).commit()
votes = Workflow("votes").foreach(verdict, items=[1, 2], concurrency=2, name="-all").commit()
builder = Workflow("builder").then(noisy)
