"""Runs `wflint check`, and reads the tables beside this file."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Place(NamedTuple):
    project: str
    path: str
    line: int
    code: str


def table(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def severities(project: str, folder: Path, *options: str) -> dict[Place, str]:
    """The severity of each finding in a folder."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "wflint", "check", "--format", "json", *options, "."],
        cwd=folder,
        stdout=subprocess.PIPE,
        check=False,
    )
    return {
        Place(project, each["path"], each["line"], each["code"]): each["severity"]
        for each in json.loads(done.stdout)
    }
