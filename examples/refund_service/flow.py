import os
from typing import Annotated

from pydantic import BaseModel, Field

from wfengine import Context, Questionnaire, Retry, Workflow, step

from .payments import Payments

Cents = Annotated[int, Field(gt=0, le=1_000_000)]


class Refund(BaseModel):
    id: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    customer: str = Field(min_length=1, max_length=200)
    cents: Cents
    reason: str = Field("", max_length=2_000)


class Decision(BaseModel):
    approve: bool
    cents: Cents


class Outcome(BaseModel):
    paid_cents: int


@step
def count_earlier(refund: Refund, ctx: Context[Payments]) -> int:
    return ctx.deps.count_for(refund.customer)


def summary(ctx: Context) -> str:
    refund = ctx.run_input
    return (
        f"Refund {refund.cents / 100:.2f} to {refund.customer}?"
        f" Earlier refunds: {ctx.input}.\n{refund.reason}"
    )


review = Questionnaire(
    "review",
    output=Decision,
    show=summary,
    defaults=lambda ctx: {"cents": ctx.run_input.cents},
    expires_after=float(os.environ.get("REFUNDS_DEADLINE_SECONDS", 24 * 3600)),
    on_expiry={"approve": False},
)


@step(retry=Retry(3, backoff=1))
def pay(decision: Decision, ctx: Context[Payments]) -> Outcome:
    refund = ctx.run_input
    ctx.emit("paying", {"cents": decision.cents})
    # A step runs again if its process dies. The key is what makes that harmless.
    ctx.deps.pay(ctx.idempotency_key, refund.id, refund.customer, decision.cents)
    return Outcome(paid_cents=decision.cents)


flow = (
    Workflow("refund", input=Refund, version="1")
    .then(count_earlier)
    .then(review)
    .branch([(lambda ctx: ctx.input.approve, pay)], name="approved")
    .map(lambda ctx: ctx.input.get("pay") or Outcome(paid_cents=0), name="outcome")
    .commit()
)
