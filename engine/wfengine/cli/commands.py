"""What each command does."""

import contextlib
import os
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from wfengine.cli.arguments import read_answers, read_json
from wfengine.cli.driving import Driver
from wfengine.cli.exits import Exit
from wfengine.cli.history import History
from wfengine.cli.launching import CommandRunner, Launch
from wfengine.cli.report import Report
from wfengine.cli.targets import Target
from wfengine.cli.terminal import Terminal
from wfengine.errors import Refused
from wfengine.running.runs import Status

_CANCEL_WAIT_SECONDS = 5
_CANCEL_POLL_SECONDS = 0.1


def _store(options: Namespace) -> Path:
    return Path(options.store).absolute()


def _run(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    input = None if options.input is None else read_json(options.input, "the input")
    launch = Launch(Target.parse(options.target), os.getcwd(), options.model)
    return Driver(_store(options), launch, terminal, report, is_quiet=options.json).start(input)


def _resume(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    answers = read_answers(options.answer)
    store = _store(options)
    runner = CommandRunner(store)
    run_id = runner.get(options.run).id
    launch = _amended(Launch.of(next(runner.events(run_id))), options)
    with contextlib.suppress(FileNotFoundError):  # The project has moved; --target says where to.
        os.chdir(launch.folder)
    driver = Driver(store, launch, terminal, report, is_quiet=options.json)
    return driver.resume(run_id, runner.events(run_id), answers)


def _amended(recorded: Launch | None, options: Namespace) -> Launch:
    target = Target.parse(options.target) if options.target else None
    if recorded:
        return Launch(target or recorded.target, recorded.folder, options.model or recorded.model)
    if target is None:
        raise Refused("this run was started from Python; name its workflow with --target")
    return Launch(target, os.getcwd(), options.model)


def _list(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    report.listing(CommandRunner(_store(options)).runs())
    return Exit.COMPLETED


def _show(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    runner, history = CommandRunner(_store(options)), History()
    run = runner.get(options.run)
    for event in runner.events(run.id):
        history.note(event)
    report.details(run, history)
    return Exit.COMPLETED


def _cancel(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    runner = CommandRunner(_store(options))
    run = runner.cancel(options.run)
    deadline = time.monotonic() + _CANCEL_WAIT_SECONDS
    while run.status is Status.IN_PROGRESS and time.monotonic() < deadline:
        time.sleep(_CANCEL_POLL_SECONDS)
        run = runner.get(run.id)
    report.cancelled(run)
    return Exit.COMPLETED


def _delete(options: Namespace, terminal: Terminal, report: Report) -> Exit:
    runner = CommandRunner(_store(options))
    run_id = runner.whole_id(options.run)
    runner.delete(run_id)
    report.deleted(run_id)
    return Exit.COMPLETED


COMMANDS: dict[str, Callable[[Namespace, Terminal, Report], Exit]] = {
    "run": _run,
    "resume": _resume,
    "list": _list,
    "show": _show,
    "cancel": _cancel,
    "delete": _delete,
}
