"""Resumes a checkpoint when told to, as one of several processes."""

import sys

from tests.engine.tasks.support import Bank
from wfengine import Refused, Runner


def main(store, token):
    bank, runner = Bank(), Runner(store)
    print("ready", flush=True)
    sys.stdin.read()
    try:
        print(
            runner.resume_task_sync(bank.pausing("approval"), token, approve=True).status,
            *bank.calls,
        )
    except Refused:
        print("refused", *bank.calls)


if __name__ == "__main__":
    main(*sys.argv[1:])
