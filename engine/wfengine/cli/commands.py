"""What each command does."""

import asyncio
import contextlib
import importlib
import os
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wfengine.agent_support import require_models
from wfengine.cli.arguments import read_answers, read_json
from wfengine.cli.driving import Driver
from wfengine.cli.exits import Exit
from wfengine.cli.history import History
from wfengine.cli.launching import CommandRunner, Launch, RunnerFactory
from wfengine.cli.report import Report
from wfengine.cli.targets import Target
from wfengine.cli.terminal import Terminal
from wfengine.errors import Refused
from wfengine.running.runs import Status
from wfengine.shape import CommittedWorkflow, quoted

if TYPE_CHECKING:
    from wfengine.cli.remote import Remote

_CANCEL_WAIT_SECONDS = 5
_CANCEL_POLL_SECONDS = 0.1


def _store(options: Namespace) -> Path:
    return Path(options.store).absolute()


def _remote(options: Namespace, terminal: Terminal, *, is_quiet: bool) -> "Remote":
    importlib.import_module("wfengine.temporal")  # It turns a missing extra into a refusal.
    from wfengine.cli.remote import Remote

    return Remote.connect(options.temporal, _store(options), terminal, is_quiet=is_quiet)


def _runner_factory(options: Namespace, terminal: Terminal) -> RunnerFactory:
    if options.temporal is None:
        return partial(CommandRunner, _store(options))
    if options.model:
        raise Refused("on Temporal the workers choose the model: give --model to `wfengine worker`")
    return _remote(options, terminal, is_quiet=True).runner


def _run(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    input = None if options.input is None else read_json(options.input, "the input")
    launch = Launch(Target.parse(options.target), os.getcwd(), options.model)
    make_runner = _runner_factory(options, terminal)
    return Driver(make_runner, launch, terminal, report, is_quiet=options.json).start(input)


def _resume(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    answers = read_answers(options.answer)
    make_runner = _runner_factory(options, terminal)
    runner = make_runner()
    run_id = runner.get(options.run).id
    launch = _amended(Launch.of(next(runner.history(run_id))), options)
    with contextlib.suppress(FileNotFoundError):  # The project has moved; --target says where to.
        os.chdir(launch.folder)
    driver = Driver(make_runner, launch, terminal, report, is_quiet=options.json)
    return driver.resume(run_id, runner.history(run_id), answers)


def _amended(recorded: Launch | None, options: Namespace) -> Launch:
    target = Target.parse(options.target) if options.target else None
    if recorded:
        return Launch(target or recorded.target, recorded.folder, options.model or recorded.model)
    if target is None:
        raise Refused("this run was started from Python; name its workflow with --target")
    return Launch(target, os.getcwd(), options.model)


def _list(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    report.listing(_runner_factory(options, terminal)().runs())
    return Exit.COMPLETED


def _show(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    runner, history = _runner_factory(options, terminal)(), History()
    run = runner.get(options.run)
    for event in runner.history(run.id):
        history.note(event)
    report.details(run, history)
    return Exit.COMPLETED


def _cancel(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    runner = _runner_factory(options, terminal)()
    run = runner.cancel(options.run)
    deadline = time.monotonic() + _CANCEL_WAIT_SECONDS
    while run.status is Status.IN_PROGRESS and time.monotonic() < deadline:
        time.sleep(_CANCEL_POLL_SECONDS)
        run = runner.get(run.id)
    report.cancelled(run)
    return Exit.COMPLETED


def _delete(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    runner = _runner_factory(options, terminal)()
    run_id = runner.whole_id(options.run)
    runner.delete(run_id)
    report.deleted(run_id)
    return Exit.COMPLETED


def _worker(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    flows: dict[str, CommittedWorkflow] = {}
    for text in options.targets:
        flow = Target.parse(text).load()
        if flow.name in flows:
            raise Refused(
                f"two targets are named {quoted(flow.name)}, and a worker finds a workflow by name"
            )
        require_models(flow, options.model, ())
        flows[flow.name] = flow
    remote = _remote(options, terminal, is_quiet=False)
    asyncio.run(remote.serve(flows, options.model, options.max_steps))
    return Exit.COMPLETED


COMMANDS: dict[str, Callable[[Namespace, Terminal, Report], Exit]] = {
    "run": _run,
    "resume": _resume,
    "list": _list,
    "show": _show,
    "cancel": _cancel,
    "delete": _delete,
    "worker": _worker,
}
