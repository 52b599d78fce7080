"""The commands and their options."""

import argparse
import os
from pathlib import Path
from typing import NoReturn

from wflint import __version__, graph, report
from wflint.errors import UsageError
from wflint.findings import SEVERITIES

_MAX_JOBS = 61  # The most that Windows allows.


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="wflint", description="A linter for Python agent workflows.")
    parser.add_argument("--version", action="version", version=f"wflint {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    _add_check_options(commands.add_parser("check", help="find faults in workflows"))
    _add_graph_options(commands.add_parser("graph", help="draw the shape of workflows"))
    rule = commands.add_parser("rule", help="explain a rule, or list them all")
    rule.add_argument("code", nargs="?", metavar="CODE", help="a rule's code or name")
    server = commands.add_parser("server", help="run the language server on stdin and stdout")
    server.add_argument("--stdio", action="store_true", help="ignored; some editors always pass it")
    return parser


def _add_check_options(check: argparse.ArgumentParser) -> None:
    check.add_argument(
        "paths", nargs="*", metavar="PATH", help="files and folders, or - for stdin (default: .)"
    )
    check.add_argument("--format", choices=report.FORMATS, default="full", help="default: full")
    for option, meaning in (
        ("--select", "report only these codes or prefixes, separated by commas"),
        ("--extend-select", "report these as well"),
        ("--ignore", "do not report these"),
    ):
        check.add_argument(option, action="extend", type=_codes, metavar="CODES", help=meaning)
    check.add_argument(
        "--fail-on", choices=SEVERITIES, help="the least severity that fails (default: warning)"
    )
    check.add_argument(
        "--baseline", type=_path, metavar="FILE", help="leave out the findings that it lists"
    )
    instead = check.add_mutually_exclusive_group()
    instead.add_argument(
        "--write-baseline", type=_path, metavar="FILE", help="list the findings in it"
    )
    instead.add_argument("--add-noqa", action="store_true", help="silence each with a comment")
    instead.add_argument("--statistics", action="store_true", help="count each rule's findings")
    check.add_argument("--exit-zero", action="store_true", help="exit 0 even with findings")
    check.add_argument(
        "--stdin-filename", metavar="FILE", help="read stdin as the content of this file"
    )
    check.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    check.add_argument(
        "--jobs", type=_jobs, metavar="N", help="worker processes (default: one a core, at most 8)"
    )


def _add_graph_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "target",
        metavar="PATH[:NAME]",
        help="a file, a folder or a langgraph.json; NAME is a variable, a factory or a workflow",
    )
    command.add_argument("--format", choices=graph.FORMATS, default="tree", help="default: tree")


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("expected a file")
    return Path(os.path.abspath(text))


def _jobs(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MAX_JOBS):
        raise argparse.ArgumentTypeError(f"expected a number from 1 to {_MAX_JOBS}")
    return int(text)


def _codes(text: str) -> list[str]:
    codes = text.replace(",", " ").split()
    if not codes:
        # An unset shell variable must not turn every rule off.
        raise argparse.ArgumentTypeError("expected at least one rule code")
    return codes
