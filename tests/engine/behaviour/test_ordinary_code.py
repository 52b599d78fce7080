import asyncio
import dataclasses
import math
import sys
from typing import TYPE_CHECKING, Any

import pytest
from pydantic import BaseModel

from tests.engine.steps import YES, ask, chain, double
from wfengine import Questionnaire, Step, Workflow

if TYPE_CHECKING:
    from decimal import Decimal

    from wfengine import Context


def test_an_async_on_event_gets_every_event_in_order(backend):
    plain, awaited = [], []

    async def on_event(event):
        await asyncio.sleep(0.01 * (event.kind == "created"))
        awaited.append(event.kind)

    flow = chain(double, ask)
    for listener in (lambda event: plain.append(event.kind), on_event):
        runner = backend(on_event=listener)
        run = runner.run_sync(flow, 1)
        runner.resume_sync(flow, run.id, {run.pending[0].id: YES})
    assert awaited == plain and plain[-1] == "completed"


def test_an_async_on_event_that_raises_stops_the_run_resumably(local):
    async def on_event(event):
        if event.kind == "started":
            raise ConnectionError

    calls = []
    flow = chain(Step("s", lambda: calls.append(1)))
    with pytest.raises(ConnectionError):
        local(on_event=on_event).run_sync(flow)
    assert calls == []
    assert local().resume_sync(flow, local().runs()[0].id).status == "completed"


def test_a_stub_that_matches_no_step_is_warned_of(backend):
    with pytest.warns(UserWarning, match='stub "duoble" matches no step.*"double"'):
        backend(stubs={"duoble": lambda ctx: 0}).run_sync(chain(double), 1)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_stub_by_either_name_of_a_step_is_not(local):
    flow = Workflow("f").then(double, name="twice").commit()
    for name in ("double", "twice"):
        assert local(stubs={name: lambda ctx: 7}).run_sync(flow, 1).output == 7


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_a_name_for_type_checkers_alone_is_treated_as_if_it_were_quoted(local):
    def known(number: int, ctx: Context) -> int:
        return number + ctx.attempt

    def unknown(amounts: list[Decimal]) -> int:
        return 0

    assert local().run_sync(chain(Step("s", known)), "1").output == 2
    error = local().run_sync(chain(Step("s", unknown)), []).error
    assert error.code == "input.invalid" and "Decimal" in error.message


class Reading(BaseModel):
    value: float | None = None
    extra: Any = None
    by_hour: dict[int, tuple[float, ...]] = {}
    distinct: set[float] = set()


@dataclasses.dataclass
class Batch:
    readings: list[Reading]


def reading(number):
    return Reading(value=number, extra=[number, None], by_hour={1: (number,)}, distinct={number})


@pytest.mark.parametrize("number", [math.nan, -math.inf])
@pytest.mark.parametrize("returns", [Batch, Any, dict])
def test_a_number_that_is_not_finite_stays_itself_in_a_model(local, number, returns):
    def measure() -> returns:
        return {"readings": [reading(number)]} if returns is dict else Batch([reading(number)])

    run = local().run_sync(chain(Step("s", measure)))
    [stored] = local().get(run.id).output["readings"]
    assert repr(stored) == repr(
        {"value": number, "extra": [number, None], "by_hour": {"1": [number]}, "distinct": [number]}
    )


def test_so_it_does_in_an_input_a_default_and_an_answer(backend):
    form = Questionnaire("ask", output=Reading, defaults=lambda ctx: ctx.input)
    flow, given = chain(form, input=Reading), reading(math.nan)
    for value in ({}, given):
        run = backend().run_sync(flow, given)
        assert repr(backend().resume_sync(flow, run.id, {run.pending[0].id: value}).output) == repr(
            given
        )
