"""Output formats. Each is a module of its name with a `render(report)`."""

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from wflint.cells import Cells
from wflint.coverage import Coverage
from wflint.findings import Finding

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab")


class Report(NamedTuple):
    """The outcome of a run, and what the stream that it goes to can show."""

    findings: Sequence[Finding]
    files_checked: int
    lines: Callable[[Path], Sequence[str]]
    colour: bool = False
    encoding: str = "utf-8"
    cells: Cells = Cells()
    coverage: Coverage = Coverage()
    in_baseline: int = 0
    """How many findings a baseline has left out."""


def render(format_name: str, report: Report) -> str:
    """The whole output of a run in one of FORMATS."""
    output: str = importlib.import_module(f"{__name__}.{format_name}").render(report)
    return output
