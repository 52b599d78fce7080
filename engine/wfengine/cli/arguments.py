"""Reads the command line."""

import argparse
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wfengine.cli.exits import Exit
from wfengine.errors import Refused
from wfengine.shape import quoted

DEFAULT_STORE = ".wfengine"
_DEPS_HELP = "a value, a factory or a context manager that gives ctx.deps"
_TARGET_HELP = "file.py:NAME or package.module:NAME"


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="wfengine",
        description="Run workflows that pause for people and survive being killed.",
        epilog="exit codes: " + ", ".join(f"{code} {code.name.lower()}" for code in Exit),
    )
    parser.set_defaults(target=None, model=None, deps=None, json=False)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, *, takes_run: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        if takes_run:
            added.add_argument(
                "run", metavar="RUN", help="a run's id, or the start of a generated one"
            )
        added.add_argument(
            "--store",
            default=DEFAULT_STORE,
            metavar="DIR",
            help="the folder that holds runs (default: %(default)s)",
        )
        added.add_argument(
            "--temporal",
            type=_address,
            metavar="HOST:PORT",
            help="keep runs on this Temporal server, where workers perform them",
        )
        added.add_argument("--json", action="store_true", help="print JSON, and never ask")
        return added

    run = command("run", "start a run", takes_run=False)
    run.add_argument("target", metavar="TARGET", help=_TARGET_HELP)
    run.add_argument("--input", metavar="JSON|@FILE", help="the workflow's input")
    run.add_argument("--model", help="for agent steps that name none")
    run.add_argument("--deps", metavar="MODULE:NAME", help=_DEPS_HELP)
    resume = command("resume", "go on with a run")
    resume.add_argument(
        "--answer",
        action="append",
        default=[],
        metavar="ID=JSON",
        help="answer a question by its id, or whatever is pending at a path;"
        " may be repeated, and JSON may be @FILE",
    )
    resume.add_argument("--target", help="the workflow, if it has moved or was run from Python")
    resume.add_argument("--model", help="in place of the one that the run started with")
    resume.add_argument("--deps", metavar="MODULE:NAME", help="in place of those it started with")
    resume.add_argument("--by", metavar="WHO", help="who answers (default: your login name)")
    listing = command("list", "list runs, oldest first", takes_run=False)
    listing.add_argument("--status", help="only runs with this status")
    listing.add_argument("--workflow", metavar="NAME", help="only runs of this workflow")
    listing.add_argument("--limit", type=_count, metavar="N", help="only the newest N")
    questions = command("questions", "list what waits for an answer, oldest first", takes_run=False)
    questions.add_argument("--workflow", metavar="NAME", help="only those of this workflow")
    command("show", "show a run's steps, answers, errors and pending questions")
    events = command("events", "print a run's events")
    events.add_argument(
        "--after", type=int, default=0, metavar="N", help="only those after the Nth"
    )
    events.add_argument("--follow", action="store_true", help="go on until the run has ended")
    command("cancel", "stop a run, which can still be resumed")
    command("delete", "remove a run for good")
    summary = "perform the runs of these workflows: new, answered, expired and interrupted ones"
    _add_worker_arguments(commands.add_parser("worker", help=summary, description=summary))
    return parser.parse_args(argv)


def _add_worker_arguments(worker: argparse.ArgumentParser) -> None:
    worker.add_argument("targets", nargs="+", metavar="TARGET", help=_TARGET_HELP)
    worker.add_argument(
        "--temporal",
        type=_address,
        metavar="HOST:PORT",
        help="serve the runs on this Temporal server",
    )
    worker.add_argument(
        "--store",
        default=DEFAULT_STORE,
        metavar="DIR",
        help="the folder that holds runs or, on Temporal, agents' conversations;"
        " all workers must share it (default: %(default)s)",
    )
    worker.add_argument("--model", help="for agent steps that name none")
    worker.add_argument("--deps", metavar="MODULE:NAME", help=_DEPS_HELP)
    worker.add_argument(
        "--max-runs", type=_count, metavar="N", help="how many runs of the store to perform at once"
    )
    worker.add_argument(
        "--max-steps",
        type=_count,
        metavar="N",
        help="on Temporal, how many steps to perform at once",
    )
    worker.add_argument(
        "--grace", type=float, metavar="SECONDS", help="how long running steps get at a stop"
    )


def _address(text: str) -> str:
    if not re.fullmatch(r"[^\s/@]+:[0-9]+", text):
        raise argparse.ArgumentTypeError("give it as HOST:PORT, like 127.0.0.1:7233")
    return text


def _count(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,5}", text):
        raise argparse.ArgumentTypeError("give a whole number from 1 to 999999")
    return int(text)


def read_json(argument: str, role: str) -> Any:
    """The value of `JSON` or `@FILE`."""
    is_file = argument.startswith("@")
    source = f"{role} ({argument[1:]})" if is_file else role
    try:
        if is_file:
            return json.loads(Path(argument[1:]).expanduser().read_bytes())
        # Under an ASCII locale, Python hands over each other byte of an argument as a surrogate.
        return json.loads(argument.encode(errors="surrogateescape").decode())
    except OSError as error:
        raise Refused(f"{source} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise Refused(f"{source} is not {error.encoding} text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        hint = "" if is_file else ". Text needs double quotes, and a file is given as @FILE"
        raise Refused(f"{source} is not JSON: {error}{hint}") from None


def read_answers(arguments: Sequence[str]) -> dict[str, Any]:
    answers: dict[str, Any] = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals:
            raise Refused(f"--answer takes ID=JSON or PATH=JSON, not {quoted(argument)}")
        if key in answers:
            raise Refused(f"{quoted(key)} is answered twice")
        answers[key] = read_json(value, f"the answer to {quoted(key)}")
    return answers
