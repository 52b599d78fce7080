"""Nothing that a user hands over is silently taken for something else."""

import itertools
import math
import threading
import uuid
from collections.abc import AsyncIterator, Iterable, Iterator

import pytest
from pydantic import BaseModel, Field, SecretStr, create_model, field_validator

from tests.engine.steps import YES, ask, chain
from wfengine import AgentStep, Questionnaire, Refused, Retry, Step, Workflow

Approved = create_model("Approved", note=(str, ""))
Rejected = create_model("Rejected", note=(str, ""))
Signed = create_model("Signed", __base__=Approved, by=(str, "me"))
Score = create_model("Score", best=(float | None, 0))
Hidden = create_model("Hidden", count=(int, Field(0, exclude=True)))
Login = create_model("Login", password=(SecretStr, ...))


class Price(BaseModel):
    cents: int = Field(alias="euros")
    id: uuid.UUID = Field(default_factory=uuid.uuid4)

    @field_validator("cents")
    @classmethod
    def in_cents(cls, euros):
        return euros * 100


def returning(annotation, value):
    def make() -> annotation:
        return value

    return Step("make", make)


@pytest.mark.parametrize(
    ("annotation", "value", "cause"),
    [
        (Approved | Rejected, Rejected(), "as Approved, not Rejected"),
        (list[Approved], [Signed()], "0 would come back as Approved, not Signed"),
        (Login, {"password": "hunter2"}, "password is a secret"),
        (Price, Price(euros=1), "cents would"),
        (dict, {"rows": iter([1])}, "iterator"),
    ],
)
def test_an_output_is_never_silently_changed(backend, annotation, value, cause):
    error = backend().run_sync(chain(returning(annotation, value))).error
    assert (error.code, error.path) == ("output.invalid", "make")
    assert cause in error.message


@pytest.mark.parametrize("value", [Score(), Score(best=math.inf), Hidden(count=5)])
def test_what_a_models_own_json_would_lose_is_kept(backend, value):
    assert backend().run_sync(chain(returning(type(value), value))).output == value


def test_what_a_schema_leaves_open_passes_through_json(backend):
    step = returning(dict, {1: (2, 3), "verdict": Rejected()})
    assert backend().run_sync(chain(step)).output == {
        "1": [2, 3],
        "verdict": Rejected().model_dump(),
    }


def test_a_validator_takes_effect_once(backend):
    flow = (
        Workflow("f", input=list[Price])
        .then(returning(Price, {"euros": 2}))
        .then(Questionnaire("ask", output=Price))
        .map(lambda ctx: [*ctx.run_input, ctx.result("make"), ctx.input])
        .commit()
    )
    run = backend().run_sync(flow, [{"euros": 1}])
    prices = backend().resume_sync(flow, run.id, {"ask": {"euros": 3}}).output
    assert [price.cents for price in prices] == [100, 200, 300]
    assert backend().resume_sync(flow, run.id).output == prices


async def never(ctx):  # noqa: AWF409
    return False


@pytest.mark.parametrize(
    "build",
    [
        lambda flow: flow.map(never),
        lambda flow: flow.branch([(never, ask)]),
        lambda flow: flow.foreach(ask, items=never),
        lambda flow: flow.do_until(returning(int, 1), lambda ctx: never(ctx)),
        lambda flow: flow.then(Questionnaire("q", output=Score, show=never)),
        lambda flow: flow.then(Questionnaire("q", output=Score, defaults=never)),
        lambda flow: flow.then(AgentStep("a", prompt=never, model="test")),
        lambda flow: flow.then(AgentStep("a", prompt="Go.", model="test", resumable=never)),
    ],
)
def test_an_async_callback_fails(backend, build):
    error = backend().run_sync(build(Workflow("f")).commit()).error
    assert error.code == "callback.failed"
    assert "cannot be async" in error.message


def yields() -> Iterator[int]:
    assert threading.current_thread() is not threading.main_thread()
    yield from (1, 2)


async def yields_async() -> AsyncIterator[int]:
    yield 1
    yield 2


def lists() -> Iterable[int] | None:
    return [1, 2]


@pytest.mark.parametrize("function", [yields, yields_async, lists])
def test_what_a_step_yields_is_a_list(backend, function):
    assert backend().run_sync(chain(Step("s", function))).output == [1, 2]


def test_an_endless_generator_ends_with_its_timeout(backend):
    endless = Step("s", lambda: itertools.repeat(0), timeout=0.01, retry=Retry(2))
    assert backend().run_sync(chain(endless)).error.code == "step.timeout"


def test_answers_that_are_no_dict_are_refused(backend):
    flow = chain(ask)
    with pytest.raises(Refused, match="answers must be a dict"):
        backend().resume_sync(flow, backend().run_sync(flow).id, [YES])
