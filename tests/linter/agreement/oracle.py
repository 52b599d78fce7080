"""Runs a program and lints it. Each side gives a set of (code, message)."""

import contextlib
import itertools
import re
import runpy
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.linter.agreement.settings import SETTINGS, outside_module
from tests.linter.support import findings_in_files, write
from wfengine import AgentStep, CommitError, Workflow, shape

_CONDITION = re.compile(r" \(when `.*\)$")
# The number of an unnamed node, and which of two reasons isolates a step that waits for approval.
_HANGS_ON_SETTINGS = re.compile(r'(?<="parallel-)\d+|(?<=durable approval but ).*')


class Verdicts(NamedTuple):
    linter: set[tuple[str, str]]
    runtime: set[tuple[str, str]]
    """Under any assignment of the program's settings."""

    @property
    def false_alarms(self):
        # AWF105 is a warning, which claims no failure.
        errors = {finding for finding in self.linter if finding[0] != "AWF105"}
        return {error for error in errors if not any(_fits(error, real) for real in self.runtime)}

    @property
    def misses(self):
        return {real for real in self.runtime if not any(_fits(each, real) for each in self.linter)}


def _fits(finding, violation):
    """Whether they are one fault, as far as a program with unknown values can show it."""
    claimed, real = (_HANGS_ON_SETTINGS.sub("", " ".join(each)) for each in (finding, violation))
    # Where the linter knows a text only in part, it writes `{...}` for the rest.
    return re.fullmatch(".*".join(map(re.escape, claimed.split("{...}"))), real)


def verdicts(program):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        write(folder, {**program.files, "pyproject.toml": ""})
        roots = (folder, folder / "src")
        linter = {
            (finding.code, _CONDITION.sub("", finding.message))
            for finding in findings_in_files([folder / file for file in program.files])
            if finding.code != "AWF901"
        }
        runtime = set()
        for values in itertools.product(*(SETTINGS[each].values for each in program.settings)):
            runtime |= _violations(program.main, roots, zip(program.settings, values, strict=True))
    return Verdicts(linter, runtime)


def _violations(main, roots, environment):
    """All that `commit()` refuses in one run.

    The linter reports every fault at once, and faulty steps that are never used. So the run goes
    on past a failed commit, and afterwards each agent step that it made is committed alone.
    """
    violations, steps = set(), []
    commit, initialise = Workflow.commit, AgentStep.__init__

    def commit_and_go_on(builder):
        try:
            return commit(builder)
        except CommitError as error:
            violations.update((each.code, each.message) for each in error.violations)
            return shape.check_workflow(builder._empty.with_children(builder._nodes))[0]

    def initialise_and_note(step, *arguments, **options):
        initialise(step, *arguments, **options)
        steps.append(step)

    with pytest.MonkeyPatch.context() as patch, _importing_from(roots, patch):
        patch.setattr(Workflow, "commit", commit_and_go_on)
        patch.setattr(AgentStep, "__init__", initialise_and_note)
        for name, value in environment:
            patch.setenv(name, value)
        patch.setitem(sys.modules, "outside", outside_module())
        with contextlib.suppress(SystemExit):
            _run(main)
        for step in steps:
            Workflow("alone").then(step).commit()
    return violations


def _run(main):
    namespace = runpy.run_module(main, run_name="__main__")
    if "uncalled" in namespace:
        namespace["uncalled"]()


@contextlib.contextmanager
def _importing_from(roots, patch):
    patch.setattr(sys, "path", [*map(str, roots), *sys.path])
    patch.setattr(sys, "path_importer_cache", dict(sys.path_importer_cache))
    patch.setattr(sys, "dont_write_bytecode", True)
    try:
        yield
    finally:
        for name in [name for name in sys.modules if name == "app" or name.startswith("app.")]:
            del sys.modules[name]
