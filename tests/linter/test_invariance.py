"""Meaning decides: spelling, layout, a helper's file and unrelated code change no finding.

By default each rewrite is given to a sample of the fixtures, and WFLINT_EVERY_FIXTURE=1 gives it to
all. Unrelated branches make a fixture many times longer, so their sample is the smallest.
"""

import ast
from collections import Counter

import pytest

from tests.linter import rewrites
from tests.linter.cases import CASES, expected, files_of, isolated_copy, name_of, reported, sample


def trees_of(case):
    return {path: ast.parse(path.read_bytes()) for path in files_of(case)}


def can_be_rewritten(case):
    """Python here must read it, and it must not rest on a comment."""
    try:
        trees_of(case)
    except (SyntaxError, ValueError):
        return False
    return not any(b"noqa" in path.read_bytes() for path in files_of(case))


def each_of(cases):
    return pytest.mark.parametrize("case", cases, ids=name_of)


REWRITABLE = [case for case in CASES if can_be_rewritten(case)]
WITH_HELPERS = [
    c for c in REWRITABLE if c.is_file() and rewrites.move_helpers_far_away(trees_of(c))
]


def before_and_after(case, folder, *changes, finish=lambda text: text):
    """How often each code is reported in each file."""
    case = isolated_copy(case, folder)
    before = Counter((path, code) for path, _, code in expected(case).elements())
    trees = trees_of(case)
    for change in changes:
        change(trees)
    for path, tree in trees.items():
        path.write_text(finish(rewrites.text_of(tree)), encoding="utf-8")
    return before, Counter((at.path, code) for at, code, *_ in reported(case))


@each_of(sample(REWRITABLE, 4))
def test_names_comments_docstrings_and_layout_change_nothing(case, tmp_path):
    before, after = before_and_after(
        case,
        tmp_path,
        rewrites.rename_locals_and_helpers,
        rewrites.add_misleading_docstrings,
        finish=rewrites.with_misleading_comments,
    )
    assert after == before


@each_of(sample(WITH_HELPERS, 4))
def test_a_helper_ten_imports_away_is_followed(case, tmp_path):
    before, after = before_and_after(case, tmp_path, rewrites.move_helpers_far_away)
    # A fault moves with its helper, and one that its callers cause is reported at each call.
    assert {code for _, code in after} == {code for _, code in before}


@each_of(sample(REWRITABLE, 32))
def test_hundreds_of_unrelated_branches_and_flags_change_nothing(case, tmp_path):
    before, after = before_and_after(case, tmp_path, rewrites.add_unrelated_branches)
    assert after == before
