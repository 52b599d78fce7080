"""What the limits refuse and what they let through. The benchmark times many more such files."""

import pytest

from benchmarks.lint.extremes import PAST_A_LIMIT, WITHIN_THE_LIMITS, with_fault
from tests.linter.support import BAD_KEY, codes, run_module, write
from wflint.source.file import MAX_BYTES

# Each of these spends a whole budget, or is near the limit on size, and takes about a second.
LEFT_TO_THE_BENCHMARK = {
    "45,000 items",
    "60,000 statements",
    "many long f-strings",
    "50,000 calls",
    "100,000 items",
    "24,000 statements",
    "nested loops",
    "while True",
    "endless generator",
    "exponential recursion",
    "tree of lists, sent to a graph",
    "tree of workflows",
}


def test_files_past_a_limit_are_refused_without_a_crash(project):
    sources = map(with_fault, PAST_A_LIMIT.values())
    write(project, {f"bomb{n}.py": source for n, source in enumerate(sources)})
    write(project, {"flow.py": BAD_KEY})
    result = run_module("wflint", "check", "--format=concise")
    assert (result.returncode, result.stderr) == (1, "")
    assert codes(result.stdout) == ["AWF001"] * len(PAST_A_LIMIT) + ["AWF201"]


@pytest.mark.parametrize("name", sorted(WITHIN_THE_LIMITS.keys() - LEFT_TO_THE_BENCHMARK))
def test_an_extreme_value_hides_no_other_finding(project, check, name):
    source = with_fault(WITHIN_THE_LIMITS[name])
    write(project, {"flow.py": source})
    _, out, err = check("--select=AWF001,AWF201")
    assert (codes(out), err) == (["AWF201"], "")
    assert out.startswith(f"flow.py:{len(source.splitlines())}:")


@pytest.mark.parametrize(
    ("code", "limit"),
    [
        ("#" * MAX_BYTES, "it is past the limit of 2,000,000 bytes"),
        ("-" * 20_000 + "1", "it is nested too deeply"),
        ("[" * 201 + "]" * 201, "syntax error: too many nested parentheses"),
    ],
    ids=["size", "expression", "brackets"],
)
def test_a_refusal_names_the_limit(project, check, code, limit):
    write(project, {"flow.py": BAD_KEY + code})
    assert f"AWF001 the file cannot be checked: {limit}\n" in check().out


@pytest.mark.parametrize(
    "code",
    ["[" * 200 + "]" * 200, f"'{'(' * 300}' # {'(' * 300}", f'"""{"word ( " * 60_000}"""'],
    ids=["brackets at the limit", "brackets in text", "a long prompt"],
)
def test_what_is_not_past_a_limit_is_checked(project, check, code):
    write(project, {"flow.py": BAD_KEY + code})
    assert codes(check().out) == ["AWF201"]


def test_a_fault_at_the_end_of_800_calls_is_found(project, check):
    calls = "".join(f'    .then(s, name="s{n}")\n' for n in range(800))
    source = (
        'from wfengine import AgentStep, Workflow\ns = AgentStep("s", prompt="Go.")\n'
        f'flow = (Workflow("w")\n{calls}    .foreach(s, concurrency=0)\n    .commit())\n'
    )
    write(project, {"flow.py": source})
    out = check().out
    assert codes(out) == ["AWF405"]
    assert out.startswith("flow.py:804:")


def test_an_import_past_a_limit_is_unknown(project, check):
    flow = f"from data import key\n{BAD_KEY}AgentStep('b', prompt='Go.', resumable=key)\n"
    write(project, {"flow.py": flow, "data.py": "key = " + "(" * 6_000 + "'a/b'" + ")" * 6_000})
    assert codes(check().out) == ["AWF201"]
