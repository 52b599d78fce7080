"""An answer decides only what its person saw, and only once."""

import dataclasses
import functools
import itertools
import json
import os
import string
import time
import types

import pytest
from pydantic import BaseModel, create_model

from tests.engine.agents.scripts import Script, alone, call
from tests.engine.cli.support import as_json
from tests.engine.steps import NO, YES, Verdict, ask, chain, pending
from wfengine import (
    NotFound,
    Questionnaire,
    Refused,
    StaleAnswer,
    Step,
    Workflow,
    requires_approval,
)


def answer(runner, flow, question, value=YES):
    return runner.resume_sync(flow, question.run_id, {question.id: value})


def refund(amount, paid, output=Verdict):
    form = Questionnaire("ask", output=output, show=lambda ctx: f"Refund {ctx.input}?")
    pay = Step("pay", lambda: paid.append(amount))
    return Workflow("f").map(lambda ctx: amount).then(form).then(pay).commit()


def payer(paid, *amounts):
    @requires_approval
    def pay(amount: int) -> None:
        paid.append(amount)

    model = Script(*(call("pay", amount=each) for each in amounts), "Done.")
    return alone(model, tools=[pay], approval="durable")


def test_a_question_is_plain_data_and_the_same_for_every_reader(backend):
    events, before = [], time.time()
    run = backend(on_event=events.append).run_sync(chain(ask))
    [question] = run.pending
    assert backend().get(run.id).pending == [question]
    assert (question.run_id, question.expires_at, question.calls) == (run.id, None, [])
    assert before - 1 < question.asked_at <= time.time()
    assert [each.data["id"] for each in events if each.kind == "asked"] == [question.id]
    assert json.loads(json.dumps(dataclasses.asdict(question)))["id"] == question.id


def test_a_second_click_does_not_approve_the_next_call(backend):
    flow = payer(paid := [], 5, 5000)
    [first] = backend().run_sync(flow).pending
    run = answer(backend(), flow, first, {"approve": True})
    with pytest.raises(StaleAnswer, match="answer already"):
        answer(backend(), flow, first, {"approve": True})
    assert (paid, backend().get(run.id)) == ([5], run)
    assert run.pending[0].calls[0].arguments == {"amount": 5000}


def test_a_decision_on_a_call_that_does_not_wait_is_rejected(backend):
    flow = payer(paid := [], 5)
    [question] = backend().run_sync(flow).pending
    value = {"approve": True, "calls": {"misspelt": {"approve": False}}}
    [again] = answer(backend(), flow, question, value).pending
    assert (again.id, paid) == (question.id, []) and "misspelt" in again.violation


def test_a_rejected_answer_keeps_the_id_and_a_completed_run_does_not(backend):
    flow = chain(ask)
    [question] = backend().run_sync(flow).pending
    assert answer(backend(), flow, question, {}).pending[0].id == question.id
    assert answer(backend(), flow, question).status == "completed"
    with pytest.raises(StaleAnswer):
        answer(backend(), flow, question, NO)


def test_one_wrong_key_refuses_all_answers(backend):
    flow = Workflow("f").foreach(ask, items=[0, 1], concurrency=2).commit()
    run, other = backend().run_sync(flow), backend().run_sync(flow)
    first = run.pending[0]
    with pytest.raises(NotFound, match="not a question of this run"):
        backend().resume_sync(flow, run.id, {first.id: YES, other.pending[1].id: YES})
    with pytest.raises(Refused, match="answered twice"):
        backend().resume_sync(flow, run.id, {first.id: YES, first.path: NO})
    with pytest.raises(NotFound):
        backend().get("0" * 12)
    assert backend().get(run.id) == run


def test_a_form_opened_before_a_cancel_neither_revives_nor_answers(backend):
    flow = chain(ask)
    [old] = backend().run_sync(flow).pending
    backend().cancel(old.run_id)
    with pytest.raises(StaleAnswer, match="cancelled"):
        answer(backend(), flow, old)
    assert backend().get(old.run_id).status == "cancelled"
    [new] = backend().resume_sync(flow, old.run_id).pending
    with pytest.raises(StaleAnswer, match="cancelled"):
        answer(backend(), flow, old)
    assert answer(backend(), flow, new).status == "completed"


@pytest.mark.parametrize("key", ["id", "path"])
def test_a_yes_to_five_does_not_pay_five_hundred(backend, key):
    [old] = backend().run_sync(refund(5, paid := [])).pending
    deployed = refund(500, paid)
    [new] = backend().resume_sync(deployed, old.run_id, {getattr(old, key): YES}).pending
    assert (new.text, paid) == ("Refund 500?", []) and "text has changed" in new.violation
    with pytest.raises(StaleAnswer, match="asked again"):
        answer(backend(), deployed, old)
    assert (answer(backend(), deployed, new).status, paid) == ("completed", [500])


def test_a_changed_schema_is_asked_again_even_without_an_answer(backend):
    wider = create_model("Verdict", __base__=Verdict, everywhere=(bool, True))
    [old] = backend().run_sync(refund(5, [])).pending
    [new] = backend().resume_sync(refund(5, [], wider), old.run_id).pending
    assert "everywhere" in new.schema["properties"] and "schema has changed" in new.violation


def test_an_answer_that_nothing_has_acted_on_does_not_outlast_a_change(backend):
    paid, is_down = [], [True]

    def build(amount):
        form = Questionnaire("ask", output=Verdict, show=f"Refund {amount}?")
        pay = Step("pay", lambda: 1 / 0 if is_down else paid.append(amount))
        return Workflow("f").then(form).branch([(lambda ctx: ctx.input.ship, pay)]).commit()

    [old] = backend().run_sync(build(5)).pending
    assert answer(backend(), build(5), old).status == "crashed"
    is_down.clear()
    [new] = backend().resume_sync(build(500), old.run_id).pending
    assert (answer(backend(), build(500), new, NO).status, paid) == ("completed", [])


def test_a_question_that_the_run_is_past_may_be_reworded(backend):
    def build(text):
        return chain(Questionnaire("first", output=Verdict, show=text), ask)

    [second] = answer(backend(), build("Go?"), backend().run_sync(build("Go?")).pending[0]).pending
    assert answer(backend(), build("Go on?"), second).status == "completed"


def test_answers_that_wait_for_each_other_are_all_asked_again(local):
    def build(amount):
        form = Questionnaire("ask", output=Verdict, show=f"Pay {amount}?")
        return Workflow("f").foreach(form, items=[0, 1], concurrency=2, name="votes").commit()

    first, second = local().run_sync(build(5)).pending
    answer(local(), build(5), first)
    assert pending(answer(local(), build(500), second)) == [first.path, second.path]


def test_a_text_with_the_clock_still_resumes(backend):
    def build():
        return chain(Questionnaire("ask", output=Verdict, show=lambda ctx: f"{time.time_ns()}"))

    assert answer(backend(), build(), backend().run_sync(build()).pending[0]).status == "completed"


@pytest.mark.parametrize("source", ["a file", "a setting named by a variable"])
def test_a_text_that_changed_for_no_visible_cause_is_asked_again(
    local, tmp_path, monkeypatch, source
):
    file, setting = tmp_path / "amount", "REFUND_AMOUNT"
    shows = {"a file": lambda ctx: file.read_text()}
    show = shows.get(source, lambda ctx: os.environ[setting])
    flow = chain(Questionnaire("ask", output=Verdict, show=show))

    def deploy(amount):
        file.write_text(f"Refund {amount}?")
        monkeypatch.setenv(setting, f"Refund {amount}?")

    deploy(5)
    [question] = local().run_sync(flow).pending
    deploy(500)
    assert answer(local(), flow, question).pending[0].text == "Refund 500?"


class Prices(BaseModel):
    refund: int


class Wording:
    def __init__(self, amount):
        self._amount = amount

    @property
    def amount(self):
        return self._amount

    def __call__(self, ctx):
        return f"{self.amount} {next(TICKS)}"


TICKS = itertools.count()


def from_source(source, **names):
    return eval(f"lambda ctx: f'{{{source}}} {{next(TICKS)}}'", {"TICKS": TICKS, **names})


def from_environment(amount):
    os.environ["REFUND"] = str(amount)
    return from_source('os.getenv("REFUND")', os=os)


def module_with(**names):
    vars(module := types.ModuleType("settings")).update(names)
    return module


SHOWS = {
    "constant": lambda n: from_source(n),
    "global": lambda n: from_source("AMOUNT", AMOUNT=n),
    "closure": lambda n: lambda ctx: f"{n} {next(TICKS)}",
    "default": lambda n: lambda ctx, n=n: f"{n} {next(TICKS)}",
    "helper": lambda n: from_source("helper()", helper=lambda: n),
    "cached helper": lambda n: from_source("helper()", helper=functools.cache(lambda: n)),
    "partial": lambda n: functools.partial(lambda n, ctx: f"{n} {next(TICKS)}", n),
    "object": Wording,
    "method": lambda n: Wording(n).__call__,
    "module": lambda n: from_source("settings.AMOUNT", settings=module_with(AMOUNT=n)),
    "class": lambda n: from_source("Settings.AMOUNT", Settings=type("S", (), {"AMOUNT": n})),
    "model": lambda n: from_source("prices", prices=Prices(refund=n)),
    "large table": lambda n: from_source("table[9]", table=[n] * 100),
    "set": lambda n: from_source("tags", tags={n, "a", "b"}),
    "template": lambda n: from_source("form.substitute()", form=string.Template(str(n))),
    "environment": from_environment,
}


@pytest.mark.parametrize("make", SHOWS.values(), ids=SHOWS)
@pytest.mark.parametrize(("amount", "status"), [(5, "completed"), (500, "blocked")])
def test_a_text_that_varies_has_changed_only_with_its_code_or_values(
    local, monkeypatch, make, amount, status
):
    def build(amount):
        return chain(Questionnaire("ask", output=Verdict, show=make(amount)))

    monkeypatch.setenv("REFUND", "")
    [question] = local().run_sync(build(5)).pending
    assert answer(local(), build(amount), question).status == status


@pytest.mark.parametrize(("amount", "status"), [(5, "completed"), (500, "blocked")])
def test_what_a_text_reads_from_deps_is_among_its_values(local, amount, status):
    show = from_source("ctx.deps.amount")
    flow = chain(Questionnaire("ask", output=Verdict, show=show))
    [question] = local(deps=types.SimpleNamespace(amount=5, request="a")).run_sync(flow).pending
    later = local(deps=types.SimpleNamespace(amount=amount, request="b"))
    assert answer(later, flow, question).status == status


def test_a_text_is_compared_across_processes_whatever_the_order_of_its_set(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "import time; from wfengine import *\n"
        "TAGS = set('abcdefgh')\n"
        'show = lambda ctx: f\'{TAGS} {set(ctx.input)} {ctx.path in {"a", "b"}} {time.time()}\'\n'
        "flow = Workflow('f').then(Questionnaire('ask', output=int, show=show)).commit()\n"
    )
    monkeypatch.setenv("PYTHONHASHSEED", "1")
    run = as_json(tmp_path, "run", "mine.py:flow", "--input", '["x", "y", "z"]')
    monkeypatch.setenv("PYTHONHASHSEED", "2")
    (tmp_path / "mine.py").write_text("# Moved down.\n" + (tmp_path / "mine.py").read_text())
    option = f"--answer={run['pending'][0]['id']}=7"
    assert as_json(tmp_path, "resume", run["id"], option)["output"] == 7


def test_a_worker_checks_what_a_client_with_older_code_has_accepted(cluster):
    [old] = cluster.backend().run_sync(refund(5, paid := [])).pending
    cluster.serve(refund(500, paid))
    [new] = answer(cluster.runner(), refund(5, paid), old).pending
    assert (new.text, paid) == ("Refund 500?", [])


def test_a_client_needs_no_deps_for_a_text_that_the_worker_made(cluster):
    flow = chain(Questionnaire("ask", output=Verdict, show=lambda ctx: ctx.deps["text"]))
    [question] = cluster.backend(deps={"text": "Ship?"}).run_sync(flow).pending
    assert answer(cluster.runner(), flow, question).status == "completed"


def test_a_step_is_not_run_by_a_worker_newer_than_the_one_that_took_the_answer(cluster):
    paid = []

    def build(amount, after_the_answer=lambda ctx: None):
        form = Questionnaire("ask", output=Verdict, show=f"Refund {amount}?")
        pay = Step("pay", lambda: paid.append(amount))
        return Workflow("f").then(form).map(after_the_answer).then(pay).commit()

    old = build(5, lambda ctx: cluster.serve(build(500)))
    [question] = cluster.backend().run_sync(old).pending
    assert answer(cluster.runner(), old, question).error.code == "definition.changed"
    [again] = cluster.runner().resume_sync(build(500), question.run_id).pending
    assert (again.text, paid) == ("Refund 500?", [])


def test_edited_arguments_that_miss_the_schema_keep_the_id(backend):
    flow = payer(paid := [], 5)
    [question] = backend().run_sync(flow).pending

    def edit(amount):
        calls = {question.calls[0].id: {"arguments": {"amount": amount}}}
        return answer(backend(), flow, question, {"approve": True, "calls": calls})

    assert "amount" in edit("a lot").pending[0].violation
    assert (edit(3).status, paid) == ("completed", [3])
