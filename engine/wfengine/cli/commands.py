"""What each command does."""

import asyncio
import contextlib
import getpass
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
from wfengine.cli.deps import opened
from wfengine.cli.driving import Driver
from wfengine.cli.exits import Exit
from wfengine.cli.history import History
from wfengine.cli.launching import CommandRunner, Launch, RunnerFactory
from wfengine.cli.report import Report
from wfengine.cli.targets import Target
from wfengine.cli.terminal import Terminal
from wfengine.cli.working import serve_until_stopped
from wfengine.errors import Refused
from wfengine.runner import DEFAULT_MAX_RUNS, Runner
from wfengine.running.runs import Status
from wfengine.running.served import GRACE_SECONDS, by_name_and_version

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


def _deps(options: Namespace) -> Target | None:
    return Target.parse(options.deps) if options.deps else None


def _login_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return None


def _run(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    input = None if options.input is None else read_json(options.input, "the input")
    launch = Launch(Target.parse(options.target), os.getcwd(), options.model, _deps(options))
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
    by = options.by or _login_name()
    driver = Driver(make_runner, launch, terminal, report, is_quiet=options.json, by=by)
    return driver.resume(run_id, runner.history(run_id), answers)


def _amended(recorded: Launch | None, options: Namespace) -> Launch:
    target = Target.parse(options.target) if options.target else None
    if recorded:
        return Launch(
            target or recorded.target,
            recorded.folder,
            options.model or recorded.model,
            _deps(options) or recorded.deps,
        )
    if target is None:
        raise Refused("this run was started from Python; name its workflow with --target")
    return Launch(target, os.getcwd(), options.model, _deps(options))


def _list(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    runner = _runner_factory(options, terminal)()
    report.listing(
        runner.runs(status=options.status, workflow=options.workflow, limit=options.limit)
    )
    return Exit.COMPLETED


def _questions(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    report.inbox(_runner_factory(options, terminal)().questions(workflow=options.workflow))
    return Exit.COMPLETED


def _events(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    runner = _runner_factory(options, terminal)()
    run_id = runner.get(options.run).id

    async def follow() -> None:
        async for event in runner.events(run_id, max(options.after, 0)):
            report.event(event)

    if options.follow:
        asyncio.run(follow())
    else:
        for event in runner.history(run_id):
            if event.n > options.after:
                report.event(event)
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
    if options.max_steps if options.temporal is None else options.max_runs:
        raise Refused("--max-steps is for a worker on Temporal, and --max-runs for one without")
    flows = [Target.parse(text).load() for text in options.targets]
    for flow in by_name_and_version(flows).values():
        require_models(flow, options.model, ())
    grace = GRACE_SECONDS if options.grace is None else options.grace
    remote = options.temporal and _remote(options, terminal, is_quiet=False)

    async def serve() -> None:
        async with opened(_deps(options)) as deps:
            if remote:
                await remote.serve(flows, options.model, options.max_steps, deps, grace)
                return
            runner, max_runs = Runner(_store(options), options.model, deps), options.max_runs
            serving = runner.serving(*flows, max_runs=max_runs or DEFAULT_MAX_RUNS, grace=grace)
            await serve_until_stopped(serving, flows, str(_store(options)), grace, terminal)

    asyncio.run(serve())
    return Exit.COMPLETED


COMMANDS: dict[str, Callable[[Namespace, Terminal, Report], Exit]] = {
    "run": _run,
    "resume": _resume,
    "list": _list,
    "questions": _questions,
    "show": _show,
    "events": _events,
    "cancel": _cancel,
    "delete": _delete,
    "worker": _worker,
}
