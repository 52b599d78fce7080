"""The trees and files that are timed."""

import shutil
import sysconfig
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
_EXAMPLES = REPOSITORY / "examples"
_SETTINGS = {"pyproject.toml", "langgraph.json", ".gitignore"}
_NOT_LIBRARY_CODE = {"site-packages", "test", "tests", "idle_test"}

_HEADER = """\
import os

from pydantic import BaseModel

from wfengine import AgentStep, Context, Workflow, step

PROD = os.environ.get("STAGE") == "prod"


class Verdict(BaseModel):
    ship: bool


def reviewer(topic, *, asks=False):
    return AgentStep(f"review-{topic}", prompt=f"Review {topic}.", output=Verdict, asks=asks)
"""
_STAGE = '''

@step
def collect_{n}(paths: list[str], ctx: Context) -> list[str]:
    """Keep the paths that this stage reviews."""
    kept = [path for path in paths if path.endswith((".py", ".pyi"))]
    if not kept:
        raise ValueError(f"nothing to review in {{ctx.run_id}}")
    return sorted(kept)


stage_{n} = (
    Workflow("stage-{n}")
    .then(collect_{n})
    .parallel([reviewer(topic) for topic in ("style", "safety")])
    .foreach(reviewer("file-{n}", asks={asks}), concurrency={concurrency})
    .commit()
)
'''
STAGES_IN_500_LINES = 25


def workflow(stages: int) -> str:
    """Four steps a stage. Every fifth stage has a fault, and every second fault needs a flag."""
    parts = [
        _STAGE.format(n=n, asks=n % 5 == 0, concurrency=3 if n % 10 else "4 if PROD else 1")
        for n in range(stages)
    ]
    chain = "".join(f"flow.then(stage_{n})\n" for n in range(stages))
    return f'{_HEADER}{"".join(parts)}\nflow = Workflow("all")\n{chain}release = flow.commit()\n'


def copy_library(target: Path) -> None:
    """This Python's standard library without its tests: real code, with no workflow.

    It goes in a folder of its own. Beside the examples, it would be what they import.
    """
    (target / ".git").mkdir(parents=True)
    target /= "library"
    library = Path(sysconfig.get_path("stdlib"))
    for entry in library.iterdir():
        if entry.name not in _NOT_LIBRARY_CODE:
            for path in entry.rglob("*.py") if entry.is_dir() else [entry]:
                relative = path.relative_to(library)
                if path.suffix == ".py" and _NOT_LIBRARY_CODE.isdisjoint(relative.parts):
                    (target / relative).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, target / relative)


def copy_examples(target: Path) -> None:
    """Three projects of several files each, and one file with a fault."""
    for name in ("catalog_import", "code_review", "incident_triage"):
        shutil.copytree(_EXAMPLES / name, target / name)
    shutil.copy(_EXAMPLES / "asks_in_overlap.py", target)


def copy_project(source: Path, target: Path) -> Path:
    """Its code and settings as a checkout, so that it can be edited."""

    def unwanted(folder: str, names: list[str]) -> list[str]:
        def is_wanted(path: Path) -> bool:
            if path.is_dir():
                return path.name not in (".git", ".venv", "node_modules")
            return path.is_file() and (path.suffix == ".py" or path.name in _SETTINGS)

        return [name for name in names if not is_wanted(Path(folder, name))]

    shutil.copytree(source, target, ignore=unwanted, symlinks=True)
    (target / ".git").mkdir()
    return target


def write_importers(target: Path, files: int) -> Path:
    """One module of workflows, and files that each put one of them in a workflow of their own."""
    write_workflows(target, 1, STAGES_IN_500_LINES)
    for n in range(files):
        stage = f"stage_{n % STAGES_IN_500_LINES}"
        (target / f"user_{n}.py").write_text(
            f"from flow_0 import {stage}\nfrom wfengine import Workflow\n\n"
            f'flow = Workflow("user-{n}").then({stage}).commit()\n'
        )
    return target


def write_workflows(target: Path, files: int, stages: int) -> Path:
    target.mkdir()
    for n in range(files):
        (target / f"flow_{n}.py").write_text(workflow(stages))
    return target


def size(tree: Path) -> str:
    paths = [path for path in tree.rglob("*.py") if path.is_file()]
    return f"{len(paths):,} files, {sum(len(p.read_bytes().splitlines()) for p in paths):,} lines"
