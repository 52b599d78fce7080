import itertools
import time

from tests.engine.refund_service.service import EXAMPLES, eventually


def test_refunds_are_approved_edited_and_denied_once_each(service):
    service.start()
    questions = approved, edited, denied = [service.ask(name) for name in "abc"]
    assert service.inbox() == questions and "Refund 12.50 to Ada?" in approved["text"]

    status, again = service.call("/refunds", service.refund("a"))
    assert (status, [each["id"] for each in again["pending"]]) == (202, [approved["id"]])
    assert service.call("/refunds", service.refund("a", cents=1))[0] == 409
    assert service.call("/refunds", service.refund("d", cents=-1))[0] == 422
    assert [service.call(f"/refunds/none{rest}")[0] for rest in ("", "/events")] == [404, 404]
    assert service.answer({**approved, "id": approved["path"]}, approve=True)[0] == 404
    with service.response("/inbox", host="other.invalid") as response:
        assert response.status == 400

    stream = service.events(approved["run_id"])
    before = list(itertools.takewhile(lambda event: event["kind"] != "blocked", stream))
    assert [service.answer(approved, approve=True)[0] for _ in range(2)] == [200, 409]
    status, refusal = service.answer(edited, approve=True, cents=0)
    assert status == 422 and "cents" in refusal["detail"]
    assert service.answer(edited, approve=True, cents=500)[0] == 200
    assert service.answer(denied, approve=False)[0] == 200

    after = list(stream)
    assert [each["by"] for each in after if each["kind"] == "answered"] == ["anonymous"]
    assert "paying" in [each.get("name") for each in after] and after[-1]["kind"] == "completed"
    assert list(service.events(approved["run_id"], after=before[-1]["n"] + 1)) == after
    assert [service.paid_cents(each["run_id"]) for each in questions] == [1250, 500, 0]
    assert sorted(service.payments()) == [(approved["run_id"], 1250, 1), (edited["run_id"], 500, 1)]
    assert service.inbox() == []


def test_a_restart_keeps_the_inbox_the_deadline_and_a_payment_in_flight(service):
    service.start(REFUNDS_DEADLINE_SECONDS="2")
    service.call("/refunds", late := service.refund("late"))
    eventually(lambda: any(each["kind"] == "blocked" for each in service.events(late["id"])))
    [overdue] = service.call(f"/refunds/{late['id']}")[1]["pending"]
    service.kill()
    time.sleep(max(0, overdue["expires_at"] - time.time()))

    service.start()
    assert service.answer(overdue, approve=True)[0] == 409
    assert service.paid_cents(late["id"]) == 0
    waiting, paying = service.ask("waiting"), service.ask("paying")
    service.answer(paying, approve=True)
    eventually(service.payments)
    service.kill()

    service.start()
    assert service.inbox() == [waiting]
    assert service.paid_cents(paying["run_id"]) == 1250
    assert [row[:2] for row in service.payments()] == [(paying["run_id"], 1250)]


def test_the_service_needs_under_150_lines_beside_its_workflow():
    files = [each for each in (EXAMPLES / "refund_service").glob("*.py") if each.name != "flow.py"]
    assert sum(len(each.read_text().splitlines()) for each in files) < 150
