"""Takes a run as far as it can go: shows its progress, and asks whoever is there."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from wfengine.cli.exits import Exit
from wfengine.cli.forms import NOTHING, Form
from wfengine.cli.launching import Launch, RunnerFactory
from wfengine.cli.progress import Progress
from wfengine.cli.report import Report, introduce
from wfengine.cli.terminal import Terminal, plain
from wfengine.errors import StaleAnswer
from wfengine.running.runs import Event, Run, Status


class Driver:
    def __init__(
        self,
        make_runner: RunnerFactory,
        launch: Launch,
        terminal: Terminal,
        report: Report,
        *,
        is_quiet: bool,
    ) -> None:
        self._flow = launch.target.load()
        self._runner = make_runner(launch, self._note)
        self._progress = Progress(self._flow)
        self._terminal = terminal
        self._report = report
        self._may_ask = terminal.is_attended and not is_quiet
        self._has_left_form = False

    def start(self, input: Any) -> Exit:
        return self._drive(partial(self._runner.run_sync, self._flow, input))

    def resume(self, run_id: str, past: Iterable[Event], answers: dict[str, Any]) -> Exit:
        for event in past:
            self._progress.note(event)
        return self._drive(partial(self._runner.resume_sync, self._flow, run_id, answers))

    def _note(self, event: Event) -> None:
        self._progress.note(event)
        if event.kind == "created":  # Said at once, since a killed process has no last words.
            self._terminal.messages.print(plain(f"Run {event.run_id} has started.", "dim"))

    def _drive(self, begin: Callable[[], Run]) -> Exit:
        history = self._progress.history
        try:
            run = self._watch(begin)
            if self._may_ask:
                run = self._interview(run)
            code = Exit[run.status.name]
        except KeyboardInterrupt:
            if history.run_id is None:
                raise
            history.forget_running()
            self._report.interruption()
            run, code = self._runner.get(history.run_id), Exit.INTERRUPTED
        if self._may_ask and not self._has_left_form:
            self._print_tree()
        self._report.ending(run, history, has_left_form=self._has_left_form)
        return code

    def _watch(self, work: Callable[[], Run]) -> Run:
        with self._terminal.showing(self._progress):
            return work()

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
                run = self._watch(partial(self._runner.resume_sync, self._flow, run.id, last))
            except StaleAnswer as stale:  # Someone else has acted while the form was open.
                console.print(plain(f"Your answer was not applied: {stale}", "red"))
                run = self._runner.get(run.id)
                if run.status in (Status.IN_PROGRESS, Status.COMPLETED):
                    raise  # How it ends is for the other to report.
        console.print()
        return run
