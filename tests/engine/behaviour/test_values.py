import datetime
import decimal
import math

import pytest
from pydantic import BaseModel, Field

from tests.engine.steps import YES, Verdict, ask, chain, double
from wfengine import Refused, Step, Workflow


class Aliased(BaseModel):
    first_name: str = Field(alias="firstName")


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Verdict, Verdict(ship=True)),
        (list[Aliased], [Aliased(firstName="x")]),
        (tuple[int, str], (1, "é\n\u2028")),
        (dict[int, set[int]], {1: {2}}),
        (bytes, b"\xff\x00"),
        (float, math.inf),
        (int, 2**80),
        (decimal.Decimal, decimal.Decimal("1.10")),
        (datetime.date, datetime.date(2020, 2, 29)),
        (None, None),
    ],
)
def test_a_value_is_the_same_before_and_after_a_resume(backend, annotation, value):
    seen = []

    def make() -> annotation:
        return value

    flow = Workflow("f").then(Step("s", make)).map(lambda ctx: seen.append(ctx.input))
    flow = flow.then(ask).commit()
    assert backend().resume_sync(flow, backend().run_sync(flow).id, {"ask": YES}).output.ship
    assert len(seen) > 1
    assert {repr(each) for each in seen} == {repr(value)}


def test_an_output_without_a_schema_is_json_from_the_start(backend):
    assert backend().run_sync(chain(Step("s", lambda: {1: (2,)}))).output == {"1": [2]}


@pytest.mark.parametrize("value", [object(), "\ud800", 10**5000], ids=["object", "text", "number"])
def test_a_value_that_cannot_be_stored_names_its_step(backend, value):
    error = backend().run_sync(chain(Step("maker", lambda: value))).error
    assert (error.code, error.path) == ("output.invalid", "maker")
    assert "maker" in error.message


def test_input_that_fails_its_schema_makes_no_run(backend):
    with pytest.raises(Refused, match="ship: Field required"):
        backend().run_sync(chain(double, input=Verdict), {})
    assert backend().runs() == []


def test_a_nested_workflow_checks_its_input(backend):
    error = backend().run_sync(chain(chain(ask, name="inner", input=int)), "x").error
    assert (error.code, error.path) == ("input.invalid", "inner")
