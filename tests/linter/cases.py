"""The cases in fixtures/: each a .py file, or a folder of files that import each other."""

import os
import re
import shutil
import zlib
from collections import Counter

import pytest

from tests.linter.support import ROOT
from wflint.rules import all_rules
from wflint.selection import Selection
from wflint.session import Session

FIXTURES = ROOT / "fixtures"
CASES = sorted(
    path
    for path in FIXTURES.glob("*/*")
    if not path.name.startswith((".", "__")) and (path.is_dir() or path.suffix == ".py")
    if not path.parent.name.startswith("stored-")  # These are the engine's.
)
EXPECT = re.compile(rb"# expect: (AWF\d+(?:, *AWF\d+)*)")


def name_of(case):
    return f"{case.parent.name}/{case.name}"


each_case = pytest.mark.parametrize("case", CASES, ids=name_of)


def files_of(case):
    return sorted(case.rglob("*.py")) if case.is_dir() else [case]


def expected(case):
    """A line that has two findings of one code lists it twice."""
    return Counter(
        (path, number, code.strip())
        for path in files_of(case)
        for number, line in enumerate(path.read_bytes().splitlines(), start=1)
        for codes in EXPECT.findall(line)
        for code in codes.decode().split(",")
    )


def selection_for(case):
    """A rule that is off by default is on in its own folder."""
    own = (rule.code for rule in all_rules().values() if rule.name == case.parent.name)
    return Selection(extend_select=tuple(own))


def reported(case):
    """In all the files beside a case's copy, which `isolated_copy` leaves to it alone."""
    findings, failures = Session(selection_for(case)).check(files_of(case.parent))
    assert failures == []
    return findings


def isolated_copy(case, folder):
    """A copy of a case, out of reach of other cases and of this project's settings."""
    copy = folder / case.parent.name / case.name
    copy.parent.mkdir(parents=True)
    (shutil.copytree if case.is_dir() else shutil.copy)(case, copy)
    return copy


def sample(cases, one_in):
    """For a slow test: all with WFLINT_EVERY_FIXTURE=1, else some, which new cases do not shift."""
    is_all = os.getenv("WFLINT_EVERY_FIXTURE")
    return [each for each in cases if is_all or zlib.crc32(name_of(each).encode()) % one_in == 0]
