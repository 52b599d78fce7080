"""Whatever stands in an option, the outcome is a workflow or a printable `CommitError`."""

import inspect

import pytest

from tests.engine.support import agent, always, flow, function
from wfengine import AgentStep, CommitError, Questionnaire, Retry, Step, Workflow


class Array:
    """Behaves as NumPy's arrays do at their worst: no truth, no hash, no iteration."""

    def __eq__(self, other):
        return self

    def __bool__(self):
        raise ValueError("the truth value of an array is ambiguous")

    def __iter__(self):
        raise TypeError("iteration over a 0-d array")


ODD_VALUES = [
    *(None, True, 0, -1, 10**5000, -(10**5000), 1.5, float("nan"), float("inf"), 1j),
    *("", "\x1b[2J\n", "\ud800", "x" * 10_000, b"bytes", ..., object(), int, print, Array()),
    *([], [[]], [Array()], [(Array(), Array())], [10**5000], {"a": []}, {1}),
    *(flow(), Workflow, function(), Retry(Array(), Array()), Retry(-(10**5000), 10**5000)),
]
SOUND = {
    "name": "sound",
    "fn": always,
    "prompt": "Go.",
    "output": dict,
    "body": agent(),
    "bodies": [agent()],
    "arms": [(always, agent())],
    "condition": always,
    "resumable": True,
}
MAKERS = [Workflow, Step, AgentStep, Questionnaire] + [
    method for name, method in vars(Workflow).items() if not name.startswith("_")
]


def builders(maker, option, value):
    options = {key: SOUND[key] for key in inspect.signature(maker).parameters if key in SOUND}
    options[option] = value
    if maker is Workflow:
        return [maker(**options).foreach(agent(), concurrency=10**5001)]
    if inspect.isfunction(maker):
        return [maker(flow(max_concurrency=2), **options)]
    step = maker(**options)
    return [flow().then(step), flow().parallel([step, step]), flow().foreach(step, concurrency=2)]


@pytest.mark.parametrize(
    ("maker", "option"),
    [
        (maker, option)
        for maker in MAKERS
        for option in inspect.signature(maker).parameters
        if option != "self"
    ],
)
def test_an_odd_value_gives_nothing_worse_than_a_commit_error(maker, option):
    for value in ODD_VALUES:
        for builder in builders(maker, option, value):
            try:
                workflow = builder.commit()
            except CommitError as error:
                lines = str(error).split("\n")
                assert len(lines) == 1 + len(error.violations) > 1
                assert all(line.isprintable() and len(line) < 400 for line in lines)
            else:
                assert all(path.isprintable() for path, _ in workflow.steps())
