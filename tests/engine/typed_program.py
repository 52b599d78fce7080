"""A user's program, for type checkers. They must reject the lines marked so, and no other."""

from dataclasses import dataclass
from typing import Any, assert_type

from wfengine import AgentStep, Context, Questionnaire, Retry, Step, Workflow, safe_key, step


@dataclass
class Plan:
    files: list[str]


@step
def count(plan: Plan) -> int:
    return len(plan.files)


@step
async def fetch(ctx: Context) -> bytes:
    return ctx.run_id.encode()


@step(name="rated", retry=Retry(3, backoff=0.5))
def rate() -> float:
    return 1.0


@step(timeout=5)
async def replan() -> Plan:
    return Plan([])


def bare() -> int:
    return 1


async def awaited() -> int:
    return 1


plan = AgentStep("plan", prompt="Plan.", output=Plan, asks=True, approval="durable")
review = AgentStep("review", prompt=lambda ctx: ctx.path, resumable=lambda ctx: safe_key(ctx.item))
names = AgentStep("names", prompt="List.", output=list[str])
either = AgentStep("either", prompt="Choose.", output=[Plan, str])
approve = Questionnaire("approve", output=Plan, show=lambda ctx: ctx.result(review))
direct = Step("direct", bare)
direct_async = Step("direct-async", awaited, optional=False)

flow = (
    Workflow("review", max_concurrency=4)
    .then(plan)
    .foreach(review, items=lambda ctx: ctx.result(plan).files, concurrency=3)
    .parallel([count, fetch, names, Workflow("inner").then(rate).commit()])
    .branch([(lambda ctx: ctx.input, approve), (lambda ctx: ctx.index, count)], otherwise=rate)
    .do_until(replan, lambda ctx: not ctx.result(replan).files)
    .commit()
)


def results(ctx: Context) -> None:
    assert_type(ctx.result(count), int)
    assert_type(ctx.result(fetch), bytes)
    assert_type(ctx.result(rate), float)
    assert_type(ctx.result(replan), Plan)
    assert_type(ctx.result(direct), int)
    assert_type(ctx.result(direct_async), int)
    assert_type(ctx.result(plan), Plan)
    assert_type(ctx.result(review), str)
    assert_type(ctx.result(names), list[str])
    assert_type(ctx.result(either), Any)
    assert_type(ctx.result(approve), Plan)
    assert_type(ctx.result("by-name"), Any)


def typed_deps(ctx: Context[Plan], plain: Context) -> None:
    assert_type(ctx.deps, Plan)
    assert_type(plain.deps, Any)
    ctx.emit("planned", ctx.deps.flies)  # rejected


def mistakes(builder: Workflow) -> None:
    builder.then(bare)  # rejected
    builder.then(Workflow("uncommitted"))  # rejected
    builder.parallel([count, bare])  # rejected
    builder.foreach(count, concurency=2)  # rejected
    builder.map(lambda ctx: ctx.result(plan).flies)  # rejected
    AgentStep("a", prompt="Go.", ask=True)  # rejected
    AgentStep("a", prompt="Go.", output=Plan, aproval="allow")  # rejected
    AgentStep("a", prompt="Go.", approval="Durable")  # rejected
    AgentStep("a", prompt="Go.", isolated=True)  # rejected
    AgentStep("a", prompt=lambda ctx: ctx.itme)  # rejected
    AgentStep("a")  # rejected
    Step("a", bare, retries=3)  # rejected
    Questionnaire("a")  # rejected
    plan.asks = False  # rejected
