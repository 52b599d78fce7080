"""Takes a run as far as it can go: shows its progress, and asks whoever is there."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, TypeAlias

from wfengine.blocking import run_to_end
from wfengine.cli.deps import opened
from wfengine.cli.exits import Exit
from wfengine.cli.forms import NOTHING, Form
from wfengine.cli.launching import AnyRunner, Launch, RunnerFactory
from wfengine.cli.progress import Progress
from wfengine.cli.report import Report, introduce
from wfengine.cli.terminal import Terminal, plain
from wfengine.errors import Busy, StaleAnswer
from wfengine.running.runs import Event, Run, Status

_POLL_SECONDS = 0.1

_Leg: TypeAlias = Callable[[AnyRunner], Awaitable[Run]]
"""Takes the run from one stop to the next."""


class Driver:
    def __init__(
        self,
        make_runner: RunnerFactory,
        launch: Launch,
        terminal: Terminal,
        report: Report,
        *,
        is_quiet: bool,
        by: str | None = None,
    ) -> None:
        self._flow = launch.target.load()
        self._launch = launch
        self._make_runner = make_runner
        self._runner = make_runner()
        self._by = by
        self._progress = Progress(self._flow)
        self._terminal = terminal
        self._report = report
        self._may_ask = terminal.is_attended and not is_quiet
        self._has_left_form = False

    def start(self, input: Any) -> Exit:
        return self._drive(lambda runner: runner.run(self._flow, input))

    def resume(self, run_id: str, past: Iterable[Event], answers: dict[str, Any]) -> Exit:
        for event in past:
            self._progress.note(event)
        return self._drive(partial(self._resume, run_id, answers))

    async def _resume(self, run_id: str, answers: dict[str, Any], runner: AnyRunner) -> Run:
        try:
            return await runner.resume(self._flow, run_id, answers, by=self._by)
        except Busy:
            if not answers:
                raise
        # Another process performs the run, and takes the answers from its log.
        run = await runner.answer(self._flow, run_id, answers, by=self._by)
        while run.status is Status.IN_PROGRESS:
            await asyncio.sleep(_POLL_SECONDS)
            run = runner.get(run_id)
            if run.status is Status.IN_PROGRESS and not run.is_live:  # That process has gone.
                with contextlib.suppress(Busy):
                    run = await runner.resume(self._flow, run_id)
        self._progress = Progress(self._flow)
        for event in runner.history(run_id):
            self._progress.note(event)
        return run

    def _note(self, event: Event) -> None:
        self._progress.note(event)
        if event.kind == "created":  # Said at once, since a killed process has no last words.
            self._terminal.messages.print(plain(f"Run {event.run_id} has started.", "dim"))

    def _drive(self, begin: _Leg) -> Exit:
        try:
            run = self._watch(begin)
            if self._may_ask:
                run = self._interview(run)
            code = Exit[run.status.name]
        except KeyboardInterrupt:
            history = self._progress.history
            if history.run_id is None:
                raise
            history.forget_running()
            self._report.interruption()
            run, code = self._runner.get(history.run_id), Exit.INTERRUPTED
        if self._may_ask and not self._has_left_form:
            self._print_tree()
        self._report.ending(run, self._progress.history, has_left_form=self._has_left_form)
        return code

    def _watch(self, leg: _Leg) -> Run:
        with self._terminal.showing(self._progress):
            return run_to_end(self._with_deps(leg))

    async def _with_deps(self, leg: _Leg) -> Run:
        """They are opened for each leg, so that none is held while a person fills in a form."""
        async with opened(self._launch.deps) as deps:
            return await leg(self._make_runner(self._launch, self._note, deps))

    def _print_tree(self) -> None:
        for row in self._progress.rows():
            self._terminal.messages.print(row)

    def _interview(self, run: Run) -> Run:
        """Each answer is stored before the next question, so that no way of leaving loses it."""
        if run.status is not Status.BLOCKED:
            return run
        console = self._terminal.messages
        self._print_tree()
        console.print(plain("\nCtrl-D leaves the questions for later.", "dim"))
        form = Form(console)
        last: dict[str, Any] = {}
        while run.status is Status.BLOCKED:
            question = run.pending[0]
            for line in introduce(question, f"  ({len(run.pending):,} pending)"):
                console.print(line)
            rejected = last.get(question.id, NOTHING) if question.violation else NOTHING
            try:
                last = {question.id: form.fill(question, rejected)}
            except (EOFError, KeyboardInterrupt):
                self._has_left_form = True
                break
            try:
                run = self._watch(partial(self._resume, run.id, last))
            except StaleAnswer as stale:  # Someone else has acted while the form was open.
                console.print(plain(f"Your answer was not applied: {stale}", "red"))
                run = self._runner.get(run.id)
                if run.status in (Status.IN_PROGRESS, Status.COMPLETED):
                    raise  # How it ends is for the other to report.
        console.print()
        return run
