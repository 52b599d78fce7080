"""Small steps for the tests that run workflows."""

from pydantic import BaseModel

from wfengine import Questionnaire, Step, Workflow


class Verdict(BaseModel):
    ship: bool
    note: str = ""


def _double(number: int) -> int:
    return number * 2


def _fail():
    raise ValueError("no luck")


double = Step("double", _double)
fail = Step("fail", _fail)
where = Step("where", lambda ctx: ctx.path)
ask = Questionnaire("ask", output=Verdict)
YES, NO = {"ship": True}, {"ship": False}


def chain(*bodies, name="flow", **options):
    builder = Workflow(name, **options)
    for body in bodies:
        builder.then(body)
    return builder.commit()


def pending(run):
    return [question.path for question in run.pending]
