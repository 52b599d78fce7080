"""The pre-commit hook, run by pre-commit itself."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.linter.support import ROOT, run_module


def git(project, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    subprocess.run(command, cwd=project, env=_environment(), check=True, capture_output=True)


def commit_all(project):
    git(project, "init")
    git(project, "add", "--all")
    git(project, "commit", "--message=Start")


def try_hook(project, *options):
    """Stage all of `project` and run this checkout's hook on it; returns the ended process.

    The hook's output is in `stdout`. Each call installs an environment, so it is slow and needs
    the package index.
    """
    git(project, "init")
    git(project, "add", "--all")
    with tempfile.TemporaryDirectory() as home:
        hook_repository = _snapshot(Path(home, "wflint"))
        return run_module(
            "pre_commit",
            *("try-repo", str(hook_repository), "wflint", "--color=never", "--verbose", *options),
            cwd=project,
            # Compiling every dependency would take longer than the rest of the run.
            env={**_environment(), "PRE_COMMIT_HOME": home, "PIP_COMPILE": "0"},
        )


def findings_in(output):
    """The findings in the full format, each as the concise format gives it."""
    pattern = r"^(?:error|warning)\[(\w+)\]: (.*)\n *--> (.*)$"
    found = re.findall(pattern, output, re.MULTILINE)
    return [f"{place}: {code} {message}" for code, message, place in found]


def _snapshot(folder):
    """The product as a repository of its own, since pre-commit leaves out untracked files."""
    for package in ("wflint", "engine"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("*.pyc"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    commit_all(folder)
    return folder


def _environment():
    # When the tests run inside a git hook, these point at the outer repository.
    outer = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    return {name: value for name, value in os.environ.items() if name not in outer}
