"""The walk, against a naive statement of "overlaps" that shares no code with it."""

import itertools
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.support import agent, always, asker, flow, function, violations
from wfengine import AgentStep, CommitError, Questionnaire, resolve_isolation, shape

# Every generated tree shares these very objects.
STEPS = {
    step.name: step
    for step in [
        agent("plain"),
        agent("background", background=True),
        agent("durable", approval="durable"),
        agent("keyed", resumable=True),
        agent("same-key", resumable="keyed"),
        agent("computed", resumable=always),
        asker("asks"),
        function("function"),
        Questionnaire("form", output=dict),
    ]
}
KEYED = {"keyed", "same-key"}

# A plan is a step's name or (kind, plans).
PLANS = st.recursive(
    st.sampled_from(list(STEPS)),
    lambda plans: (
        st.tuples(st.sampled_from(["one-by-one", "fan-out", "loop"]), st.tuples(plans))
        | st.tuples(
            st.sampled_from(["sequence", "parallel", "branch"]),
            st.lists(plans, min_size=1, max_size=3).map(tuple),
        )
    ),
    max_leaves=10,
)


class Use(NamedTuple):
    step: str
    route: tuple  # The (kind, position) taken at each construct, from the root.

    def is_under(self, *kinds):
        return any(kind in kinds for kind, _ in self.route)

    def is_in_a_later_arm_than(self, other):
        fork = next((a, b) for a, b in zip(self.route, other.route, strict=False) if a != b)
        return fork[0][0] == "parallel"


def uses(plan, route=()):
    if isinstance(plan, str):
        return [Use(plan, route)]
    kind, plans = plan
    return [use for n, inner in enumerate(plans) for use in uses(inner, (*route, (kind, n)))]


def expected_faults(all_uses):
    for number, use in enumerate(all_uses):
        if use.is_under("parallel", "fan-out") and use.step in ("asks", "durable"):
            yield number, "AWF101" if use.step == "asks" else "AWF103"
        rivals = [other for other in all_uses[:number] if other.step in KEYED]
        if use.step in KEYED and (
            use.is_under("fan-out") or any(map(use.is_in_a_later_arm_than, rivals))
        ):
            yield number, "AWF202"


def build(plan, shared):
    """An unchecked tree, in which equal plans are one object."""
    if isinstance(plan, str):
        return STEPS[plan]
    if plan not in shared:
        kind, plans = plan
        bodies = tuple(
            shape.CommittedWorkflow(f"arm-{n}", (build(inner, shared),))
            for n, inner in enumerate(plans)
        )
        shared[plan] = {
            "sequence": shape.CommittedWorkflow(kind, bodies),
            "parallel": shape.Parallel(kind, bodies),
            "branch": shape.Branch(
                kind, tuple(shape.Arm(always, b) for b in bodies[:-1]), bodies[-1]
            ),
            "one-by-one": shape.Foreach(kind, bodies[0], concurrency=1),
            "fan-out": shape.Foreach(kind, bodies[0], concurrency=2),
            "loop": shape.Loop(kind, bodies[0], always, until=False),
        }[kind]
    return shared[plan]


def state(root):
    return [(path, node, dict(vars(node))) for path, node in shape.descendants(root)]


def check_against_the_naive_statement(plan):
    root = shape.CommittedWorkflow("root", (build(plan, {}),))
    before = state(root)
    tagged, found = shape.walk(root)
    assert state(root) == before

    all_uses = uses(plan)
    paths, steps = zip(*tagged.steps(), strict=True)
    for use, step in zip(all_uses, steps, strict=True):
        assert step.identity is STEPS[use.step].identity
        if isinstance(step, AgentStep):
            overlaps = use.is_under("parallel", "fan-out")
            assert step.isolated == (overlaps or use.step == "background")
    assert {(paths.index(v.path), v.code) for v in found} == set(expected_faults(all_uses))


@settings(max_examples=200)
@given(PLANS)
def test_the_walk_agrees_with_the_naive_statement(plan):
    check_against_the_naive_statement(plan)
    check_against_the_naive_statement(("sequence", (plan, ("parallel", (plan, plan)), plan)))


def test_every_nesting_of_three_constructs():
    kinds = ["sequence", "parallel", "branch", "one-by-one", "fan-out", "loop"]
    for outer, middle, inner in itertools.product(kinds, repeat=3):
        every_step = ("sequence", tuple(STEPS))
        check_against_the_naive_statement((outer, ((middle, ((inner, (every_step,)),)),)))


def test_commit_tags_each_use_of_a_shared_body_apart():
    body = flow("body").foreach(agent()).commit()
    workflow = flow().then(body).parallel([body]).then(body, name="after").commit()
    assert [step.isolated for _, step in workflow.steps()] == [False, True, False]
    assert [step.isolated for _, step in body.steps()] == [False]


def test_a_tagged_step_loses_its_tag_where_nothing_overlaps():
    [(_, tagged)] = flow().parallel([agent()]).commit().steps()
    [(_, reused)] = flow().then(tagged).commit().steps()
    assert (tagged.isolated, reused.isolated) == (True, False)


def test_the_violation_leads_from_the_construct_to_the_step():
    body = flow("body").do_while(asker(), always).commit()
    [violation] = violations(flow().foreach(body, concurrency=2))
    assert violation.node.name == "foreach-1"
    assert [hop.name for hop in violation.trail] == ["body", "loop-1", "asker"]


def test_an_unknown_concurrency_gives_a_warning_and_no_error():
    unsure = shape.Foreach("each", asker(), concurrency=shape.Unknown("read from a setting"))
    assert [violation.code for violation in shape.walk(unsure)[1]] == ["AWF105"]


def test_resolve_isolation_returns_tagged_nodes_or_raises():
    [parallel] = resolve_isolation("flow", [shape.Parallel("both", (agent(),))])
    assert parallel.bodies[0].isolated
    with pytest.raises(CommitError, match=r"AWF101.*both/asker"):
        resolve_isolation("flow", [shape.Parallel("both", (asker(),))])
