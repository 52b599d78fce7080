"""Sends each answer that it reads, as `RUN QUESTION`, and says what came of it."""

import os
import sys

from pydantic import BaseModel

from wfengine import Busy, Questionnaire, Runner, StaleAnswer, Step, Workflow


class Vote(BaseModel):
    ok: bool


def pay(ctx) -> None:
    descriptor = os.open(ctx.deps, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(descriptor, f"{ctx.run_id} {ctx.iteration}\n".encode())
    os.close(descriptor)


_round = Workflow("round").then(Questionnaire("ask", output=Vote)).then(Step("pay", pay)).commit()
flow = Workflow("race").do_while(_round, lambda ctx: True, max_iterations=1000).commit()


def main(store, ledger):
    runner = Runner(store, deps=ledger)
    for line in sys.stdin:
        run_id, question_id = line.split()
        try:
            runner.resume_sync(flow, run_id, {question_id: {"ok": True}})
        except (Busy, StaleAnswer):
            print("refused", flush=True)
        else:
            print("applied", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
