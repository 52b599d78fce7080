"""Two workers, duplicate requests, double clicks, and a SIGKILL every few seconds.

For the full size: WFENGINE_SOAK_REFUNDS=500 scripts/test -n0 -s -k soak
"""

import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.engine.refund_service.service import PATIENCE_SECONDS, eventually

REFUNDS = int(os.environ.get("WFENGINE_SOAK_REFUNDS", "12"))
SECONDS_BETWEEN_REFUNDS, SECONDS_BETWEEN_KILLS = 0.15, 3
PATIENCE = PATIENCE_SECONDS + 2 * REFUNDS

YES, NO, EDITED = {"approve": True}, {"approve": False}, {"approve": True, "cents": 7}
CLICKS = [(YES, YES), (YES, YES), (EDITED, EDITED), (NO, NO), (YES, NO), (EDITED, YES)]


def kill_workers(service, is_over):
    """From the first payment on, the older of the two. Gives the number of kills."""
    eventually(lambda: service.payments() or is_over.is_set())
    kills = 0
    while not is_over.is_set():
        pids, serving = service.workers_started()
        if serving < kills + 2:
            time.sleep(0.05)
            continue
        assert os.getpgid(pids[kills]) == service.process.pid
        os.kill(pids[kills], signal.SIGKILL)
        kills += 1
        is_over.wait(SECONDS_BETWEEN_KILLS)
    return kills


def post_twice(service, refunds, clients):
    posts = []
    for refund in refunds:
        posts += [clients.submit(service.call, "/refunds", refund) for _ in range(2)]
        time.sleep(SECONDS_BETWEEN_REFUNDS)
    return [each.result() for each in posts]


def click_twice(service, clicks, clients):
    """For each refund, the statuses that its two clicks got."""
    answers, deadline = {}, time.monotonic() + PATIENCE
    while len(answers) < len(clicks):
        assert time.monotonic() < deadline, f"never asked: {clicks.keys() - answers.keys()}"
        for question in service.inbox():
            if (name := question["run_id"]) not in answers:
                answers[name] = [
                    clients.submit(service.answer, question, **click) for click in clicks[name]
                ]
        time.sleep(0.5)
    return {name: [each.result()[0] for each in pair] for name, pair in answers.items()}


def test_soak_every_approved_refund_is_paid_once_and_no_other(service):
    refunds = [service.refund(n, customer=f"c{n % 20}", cents=100 + n) for n in range(REFUNDS)]
    chance, is_over = random.Random(0), threading.Event()
    clicks = {refund["id"]: chance.choice(CLICKS) for refund in refunds}
    service.start(workers=2)
    began = time.monotonic()
    with (
        ThreadPoolExecutor(2) as background,
        ThreadPoolExecutor(4) as customers,
        ThreadPoolExecutor(16) as reviewers,
    ):
        killing = background.submit(kill_workers, service, is_over)
        posting = background.submit(post_twice, service, refunds, customers)
        try:
            statuses = click_twice(service, clicks, reviewers)
            outputs = {name: service.paid_cents(name) for name in clicks}
        finally:
            is_over.set()
    seconds = time.monotonic() - began

    assert [(status, run["id"]) for status, run in posting.result()] == [
        (202, name) for name in clicks for _ in range(2)
    ]
    due = {}
    for refund in refunds:
        name, events = refund["id"], list(service.events(refund["id"]))
        kinds = [each["kind"] for each in events]
        assert [kinds.count(each) for each in ("created", "asked", "answered")] == [1, 1, 1], events
        # The click that counted gets 409 too, if a kill took its reply and it was sent again.
        assert sorted(statuses[name]) in ([200, 409], [409, 409])
        won = [c for c, status in zip(clicks[name], statuses[name], strict=True) if status == 200]
        decision = events[kinds.index("answered")]["answer"]
        assert decision in [{"cents": refund["cents"], **each} for each in won or clicks[name]]
        due[name] = decision["cents"] if decision["approve"] else 0
    payments = service.payments()
    assert sorted(row[:2] for row in payments) == sorted(each for each in due.items() if each[1])
    assert outputs == due and service.inbox() == [] and killing.result() > 0
    print(
        f"\n{REFUNDS} refunds in {seconds:.0f} s, {killing.result()} kills,"
        f" {service.retries} requests sent again; {len(payments)} approved and paid once,"
        f" {sum(row[2] > 1 for row in payments)} of them requested again under the same key"
    )
