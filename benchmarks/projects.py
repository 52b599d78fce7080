"""Times `wflint check` on real projects: cold, unchanged, and after one edit. Needs Linux.

python -m benchmarks.projects FOLDER...
"""

import argparse
import itertools
import re
from pathlib import Path

from benchmarks.lint import inputs, tools
from benchmarks.timing import Cost, Trial, command, in_turns

_COLUMNS = (
    "project",
    "size",
    "cold",
    "flake8 / cold",
    "unchanged / ruff",
    "edit to the median module / cold",
    "edit to the largest / cold",
    "peak MB",
)
_USES_A_FRAMEWORK = re.compile(rb"^from (langgraph|langchain|agno|google\.adk|wfengine)\b", re.M)


def _agent_modules(tree: Path) -> list[Path]:
    """Those that import a framework and are not tests, from the smallest to the largest."""
    modules = (path for path in tree.rglob("*.py") if "test" not in str(path.relative_to(tree)))
    users = (path for path in modules if _USES_A_FRAMEWORK.search(path.read_bytes()))
    return sorted(users, key=lambda path: (path.stat().st_size, path))


def _after_an_edit(tree: Path, path: Path) -> Trial:
    content, numbers = path.read_bytes(), itertools.count()

    def trial() -> Cost:
        path.write_bytes(b"%s\nEDIT = unknown_%d()\n" % (content, next(numbers)))
        return tools.warm(tree)()

    return trial


def _ratio(one: Cost, other: Cost) -> str:
    return f"{one.seconds / other.seconds:.2f} (CPU {one.cpu_seconds / other.cpu_seconds:.2f})"


def _row(tree: Path, scratch: Path, repeats: int) -> tuple[str, ...]:
    modules = _agent_modules(tree)
    cold, flake8, median, largest, unchanged, ruff = in_turns(
        repeats,
        tools.cold(tree),
        command(*tools.plain_flake8(scratch), "-qq", cwd=tree),
        _after_an_edit(tree, modules[len(modules) // 2]),
        _after_an_edit(tree, modules[-1]),
        tools.warm(tree),
        tools.ruff(tree),
    )
    return (
        tree.name,
        inputs.size(tree),
        f"{cold.seconds:.1f} s",
        _ratio(flake8, cold),
        _ratio(unchanged, ruff),
        _ratio(median, cold),
        _ratio(largest, cold),
        f"{tools.peak_megabytes(tree):.0f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("|", " | ".join(_COLUMNS), "|\n" + "|---" * len(_COLUMNS) + "|")
    for folder in arguments.folders:
        with tools.scratch_folder() as scratch:
            tree = inputs.copy_project(folder, scratch / folder.resolve().name)
            print("|", " | ".join(_row(tree, scratch, arguments.repeats)), "|", flush=True)


if __name__ == "__main__":
    main()
