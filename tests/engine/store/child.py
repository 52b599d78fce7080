"""Runs or resumes the one run of a store, as a process that tests can kill or starve of disk."""

import os
import resource
import signal
import sys
import time

from wfengine import Refused, Runner, Step, Workflow

ITEMS = 40


def work(number: int, ctx) -> int:
    os.write(1, f"{ctx.path}\n".encode())
    time.sleep(ctx.deps or 0)
    return number + 1


_item = Workflow("item").do_while(Step("work", work), lambda ctx: ctx.iteration < 2).commit()
flow = Workflow("child").foreach(_item, items=list(range(ITEMS)), concurrency=4).commit()
OUTPUT = [number + 2 for number in range(ITEMS)]


def main(store, step_seconds, max_bytes=None):
    runner = Runner(store, deps=float(step_seconds))
    if max_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(max_bytes), int(max_bytes)))
    runs = runner.runs()
    try:
        run = runner.resume_sync(flow, runs[0].id) if runs else runner.run_sync(flow)
    except Refused as refusal:
        print("refused:", refusal)
    else:
        print(run.error.code if run.error else run.status)


if __name__ == "__main__":
    # A background shell hands SIGINT down as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    main(*sys.argv[1:])
