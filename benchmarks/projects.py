"""Compares `wflint check` with plain flake8 on real projects, each in one process.

python -m benchmarks.projects FOLDER...
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Cost, command

_SCRIPTS = Path(sys.executable).parent
_WFLINT = (_SCRIPTS / "wflint", "check", "--format", "concise", ".")
_COLUMNS = ("project", "files", "lines", "findings", "wflint s", "flake8 s", "ratio", "CPU ratio")


def _plain_flake8(scratch: Path) -> tuple[str | Path, ...]:
    """flake8 loads every installed plugin; the first of two distributions with one name wins."""
    shadow = scratch / "wflint-0.dist-info"
    shadow.mkdir()
    (shadow / "METADATA").write_text("Name: wflint\nVersion: 0\n")
    (shadow / "entry_points.txt").write_text(
        "[flake8.report]\nunused = flake8.formatting.default:Nothing\n"
    )
    return ("env", f"PYTHONPATH={scratch}", _SCRIPTS / "flake8", "--isolated", "--jobs=1", "-qq")


def _measure(folder: Path, flake8: tuple[str | Path, ...]) -> list[float]:
    files = [path for path in folder.rglob("*.py") if path.is_file()]
    lines = sum(path.read_bytes().count(b"\n") for path in files)  # This also warms the cache.
    output = subprocess.run(_WFLINT, cwd=folder, capture_output=True, check=False).stdout
    ours: Cost = command(*_WFLINT, cwd=folder)()
    theirs: Cost = command(*flake8, ".", cwd=folder)()
    counts = len(files), lines, output.count(b": AWF")
    return [*counts, ours.seconds, theirs.seconds, ours.cpu_seconds, theirs.cpu_seconds]


def _print_row(name: str, figures: list[float]) -> None:
    *counts, ours, theirs, our_cpu, their_cpu = figures
    cells = (
        name,
        *(f"{count:,}" for count in counts),
        f"{ours:.1f} ({our_cpu:.1f} CPU)",
        f"{theirs:.1f} ({their_cpu:.1f} CPU)",
        f"{theirs / ours:.1f}",
        f"{their_cpu / our_cpu:.1f}",
    )
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args().folders
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Both tools run compiled, as installed.
    print("|", " | ".join(_COLUMNS), "|\n" + "|---" * len(_COLUMNS) + "|")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        flake8 = _plain_flake8(Path(scratch))
        for folder in folders:
            rows.append(_measure(folder, flake8))
            _print_row(folder.resolve().name, rows[-1])
    _print_row("all", [sum(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    main()
