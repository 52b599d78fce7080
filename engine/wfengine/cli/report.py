"""Prints what a command found, for a person or as JSON."""

import argparse
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rich.text import Text

from wfengine.cli.arguments import DEFAULT_STORE
from wfengine.cli.fields import Field, as_json
from wfengine.cli.history import History
from wfengine.cli.progress import in_words, mark
from wfengine.cli.terminal import Terminal, plain, printable
from wfengine.running.runs import Event, Question, Run, Status
from wfengine.store.folders import name_for

_MOST_LISTED = 20
_LAST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_FOR_MACHINES = ("schema", "basis", "signatures", "conversation", "spent", "launch", "traceback")
_COLOURS = {
    Status.IN_PROGRESS: "cyan",
    Status.BLOCKED: "yellow",
    Status.COMPLETED: "green",
    Status.CRASHED: "red",
    Status.CANCELLED: "magenta",
}


def introduce(question: Question, aside: str = "") -> Iterator[Text]:
    yield Text.assemble("\n", plain(f"? {question.path}", "bold yellow"), (aside, "dim"))
    if question.text:
        yield plain(question.text)
    if question.violation:
        yield plain(f"The last answer was rejected: {question.violation}", "red")


class Report:
    def __init__(self, terminal: Terminal, options: argparse.Namespace) -> None:
        self._terminal = terminal
        self._is_json: bool = options.json
        self._is_remote = options.temporal is not None
        self._place_flags = ["--temporal", options.temporal] if self._is_remote else []
        if options.store != DEFAULT_STORE:
            self._place_flags += ["--store", str(Path(options.store).absolute())]
        # What `resume` must be told again, because the log does not hold it.
        self._flags = list(self._place_flags)
        for name in ("target", "model", "deps"):
            if options.command == "resume" and (value := getattr(options, name)):
                self._flags += [f"--{name}", value]

    def refusal(self, refusal: Exception) -> None:
        self._terminal.messages.print(Text("error:", "bold red"), plain(str(refusal)))
        if self._is_json:
            self._json({"refused": str(refusal)})

    def interruption(self) -> None:
        fate = "The run goes on in Temporal." if self._is_remote else "Finished steps are kept."
        self._terminal.messages.print(f"\nInterrupted. {fate}")

    def ending(self, run: Run, history: History, *, has_left_form: bool = False) -> None:
        """How a `run` or `resume` ended."""
        if self._is_json:
            self._json(_summary(run) | {"output": history.output})
            return
        self._terminal.messages.print(_headline(run))
        if run.error:
            details = history.failures.get(run.error.path, {})
            self._print(*_failure(details | asdict(run.error)))
        if run.status is Status.COMPLETED:
            self._print(plain(as_json(history.output, indent=2)))
        elif run.status is Status.BLOCKED and not has_left_form:
            self._print(*self._questions(run, history))
        elif run.status is Status.IN_PROGRESS and self._is_remote:
            for purpose, command in (("see", "show"), ("stop", "cancel")):
                words = shlex.join(["wfengine", command, _as_argument(run.id), *self._place_flags])
                self._print(plain(f"To {purpose} it: {words}"))
        else:
            self._print(plain(f"To go on: {self._resume_command(run, history)}"))

    def details(self, run: Run, history: History) -> None:
        steps = {path: tally.counts() for path, tally in history.steps.items()}
        failures = list(history.failures.values())
        if self._is_json:
            usage = history.total_usage() | {"steps": history.usage}
            self._json(
                _summary(run)
                | {"steps": steps, "answers": history.answers, "failures": failures, "usage": usage}
            )
            return
        self._print(_headline(run))
        for path, counts in steps.items():
            used = _usage_in_words(history.usage[path]) if path in history.usage else ""
            remarks = "  ".join(filter(None, [in_words(counts), used]))
            self._print(Text.assemble(mark(counts), plain(f" {path}  "), (remarks, "dim")))
        if history.usage:
            self._print(Text(f"Usage: {_usage_in_words(history.total_usage())}"))
        for answer in history.answers[:_MOST_LISTED]:
            self._print(Text(), *_answer(answer))
        self._print(*_left_out(history.answers, "answers"))
        failures.sort(key=lambda each: run.error is None or each["path"] != run.error.path)
        for failure in failures[:_MOST_LISTED]:
            self._print(Text(), *_failure(failure))
        self._print(*_left_out(failures, "failures"))
        if run.status is Status.COMPLETED:
            self._print(plain(as_json(run.output, indent=2)))
        elif run.pending and run.status is Status.CANCELLED:  # Their ids are withdrawn.
            command = self._resume_command(run, history)
            self._print(plain(f"To have its questions asked again: {command}"))
        elif run.pending:
            self._print(*self._questions(run, history))

    def listing(self, runs: Sequence[Run]) -> None:
        if self._is_json:
            self._json([_summary(run) for run in runs])
            return
        if not runs:
            self._terminal.messages.print("There are no runs.")
        for run in runs:
            waiting = f"{len(run.pending):,} pending" if run.pending else ""
            remark = run.error.message.partition("\n")[0] if run.error else waiting
            status = plain(f"{run.status:<11}", _COLOURS[run.status])
            rest = plain(f"{run.workflow}  {remark}".strip())
            self._print(Text("  ").join([_one_line(run.id), status, rest]))

    def inbox(self, questions: Sequence[Question]) -> None:
        if self._is_json:
            self._json([asdict(question) for question in questions])
            return
        if not questions:
            self._terminal.messages.print("Nothing waits for an answer.")
        for question in questions:
            deadline = f", expires {_time(question.expires_at)}" if question.expires_at else ""
            aside = f"  {question.id}  of run {printable(question.run_id, keep='')}"
            self._print(
                *introduce(question, f"{aside}, asked {_time(question.asked_at)}{deadline}")
            )

    def event(self, event: Event) -> None:
        if self._is_json:
            self._json(asdict(event))
            return
        data = {key: value for key, value in event.data.items() if key not in _FOR_MACHINES}
        words = [f"{event.n:>4}", _time(event.at), event.kind, event.path, data and as_json(data)]
        self._print(_one_line("  ".join(word for word in words if word)))

    def cancelled(self, run: Run) -> None:
        if self._is_json:
            self._json(_summary(run))
        elif run.status is Status.IN_PROGRESS:
            self._print(_one_line(f"Run {run.id} has been asked to stop, and has not yet done so."))
        else:
            self._print(_headline(run))

    def deleted(self, run_id: str) -> None:
        if self._is_json:
            self._json({"id": run_id, "deleted": True})
        else:
            self._print(_one_line(f"Run {run_id} is deleted."))

    def _questions(self, run: Run, history: History) -> Iterator[Text]:
        answers = []
        for question in run.pending[:_MOST_LISTED]:
            yield from introduce(question, f"  {question.id}")
            form = Field.for_answer_to(question)
            yield from map(_field_line, form.properties.items())
            answers.append(f"--answer {shlex.quote(f'{question.id}={as_json(form.sample())}')}")
        yield from _left_out(run.pending, "questions")
        yield Text("\nTo answer, put your own values in this command:")
        yield plain(" \\\n  ".join([self._resume_command(run, history), *answers]))

    def _resume_command(self, run: Run, history: History) -> str:
        words = ["wfengine", "resume", _as_argument(run.id), *self._flags]
        if history.is_from_python and "--target" not in self._flags:
            words += ["--target", "FILE.py:NAME"]
        return shlex.join(words)

    def _print(self, *lines: Text) -> None:
        for line in lines:
            self._terminal.results.print(line)

    def _json(self, value: Any) -> None:
        # JSON has no NaN or Infinity, so they become text.
        strict = json.loads(json.dumps(value), parse_constant=str)
        self._terminal.results.out(json.dumps(strict))


def _summary(run: Run) -> dict[str, Any]:
    return {
        "id": run.id,
        "workflow": run.workflow,
        "status": run.status,
        "output": run.output,
        "error": asdict(run.error) if run.error else None,
        "pending": [asdict(question) for question in run.pending],
        "input": run.input,
        "version": run.version,
        "created_at": run.created_at,
        "updated_at": run.updated_at,
        "is_live": run.is_live,
    }


def _headline(run: Run) -> Text:
    status = (run.status.value, f"bold {_COLOURS[run.status]}")
    version = "" if run.version is None else f", version {run.version}"
    return Text.assemble(_one_line(f"Run {run.id} of {run.workflow}{version}: "), status)


def _one_line(text: str, style: str = "") -> Text:
    return Text(printable(text, keep=""), style)


def _as_argument(run_id: str) -> str:
    """A chosen id that a command line cannot carry goes by the name under which it is stored."""
    return run_id if run_id.isprintable() and not run_id.startswith("-") else name_for(run_id)


def _time(at: float) -> str:
    return datetime.fromtimestamp(min(at, _LAST_TIME), UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def _answer(answer: dict[str, Any]) -> Iterator[Text]:
    who = "expired" if answer["expired"] else "was answered"
    who += "" if answer["by"] is None else f" by {answer['by']}"
    yield _one_line(f"{answer['path']} {who} at {_time(answer['at'])}", "bold")
    if shown := answer.get("shown"):
        yield plain(f"  Shown: {shown}".replace("\n", "\n         "))
    if answer["answer"] is not None or not answer["expired"]:
        yield plain(f"  Answer: {as_json(answer['answer'])}")


def _usage_in_words(usage: Mapping[str, int]) -> str:
    requests = f"{usage['requests']:,} request{'s' * (usage['requests'] != 1)}"
    return f"{requests}, {usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out"


def _failure(failure: dict[str, Any]) -> Iterator[Text]:
    where = f" at {failure['path']}" if failure["path"] else ""
    yield plain(f"{failure['code']}{where}: {failure['message']}", "red")
    if traceback := failure.get("traceback"):
        yield plain(traceback.rstrip(), "dim")


def _field_line(named: tuple[str, Field]) -> Text:
    name, field = named
    noun = "list" if field.item else field.noun
    description = f": {field.description}" if field.description else ""
    return plain(f"  {name} ({noun}{', optional' * (not field.is_required)}){description}", "dim")


def _left_out(listed: Sequence[object], noun: str) -> Iterator[Text]:
    if (more := len(listed) - _MOST_LISTED) > 0:
        yield Text(f"\n... and {more:,} more {noun}; `wfengine show RUN --json` has them all.")
