"""Every Commit rule, on both sides of its boundary."""

import pytest

from tests.engine.support import agent, always, asker, codes, flow, function, violations
from wfengine import Questionnaire, Retry, Step, shape

BODY = function()


def keyed(name, key="key"):
    return agent(name, resumable=key)


def sequence(*bodies, name="inner"):
    builder = flow(name)
    for body in bodies:
        builder.then(body)
    return builder.commit()


def alone(body):
    return flow().then(body)


def fan_out(body, concurrency=2):
    return flow("fan-out").foreach(body, concurrency=concurrency)


# A code, a workflow that breaks that rule alone, and its nearest neighbour that does not.
def expiring(**options):
    return alone(Questionnaire("q", output=bool, **options))


BOUNDARIES = [
    ("AWF101", fan_out(asker()), fan_out(asker(), 1)),
    ("AWF101", flow().parallel([asker()]), flow().parallel([Questionnaire("q", output=dict)])),
    ("AWF102", alone(asker(background=True)), alone(agent(background=True))),
    ("AWF103", fan_out(agent(approval="durable")), fan_out(agent(approval="allow"))),
    ("AWF103", alone(agent(approval="durable", background=True)), alone(agent(approval="durable"))),
    (
        "AWF103",
        fan_out(agent(approval="durable", background=True)),
        fan_out(agent(background=True)),
    ),
    ("AWF104", alone(agent(asks=True)), alone(agent(asks=True, output=str))),
    ("AWF201", alone(keyed("a", "team/lead")), alone(keyed("a", "team lead"))),
    ("AWF201", alone(keyed("a", "")), alone(keyed("a", False))),
    ("AWF201", alone(keyed("a", 1)), alone(keyed("a", True))),
    ("AWF201", alone(keyed("why?", True)), alone(agent("why?"))),
    ("AWF202", fan_out(keyed("a")), fan_out(keyed("a"), 1)),
    ("AWF202", fan_out(keyed("a", True)), fan_out(keyed("a", lambda ctx: ctx.item))),
    (
        "AWF202",
        flow().parallel([keyed("a"), keyed("b")]),
        flow().parallel([sequence(keyed("a"), keyed("b"))]),
    ),
    (
        "AWF202",
        flow().parallel([keyed("key", True), keyed("b")]),
        flow().parallel([keyed("a", True), keyed("b")]),
    ),
    ("AWF203", alone(keyed("a")).then(keyed("b", "Key")), alone(keyed("a")).then(keyed("b"))),
    (
        "AWF203",
        alone(keyed("a", "\xe9")).then(sequence(keyed("b", "e\u0301"))),
        alone(keyed("a", "\xe9")).then(keyed("b", "e")),
    ),
    ("AWF401", flow(), flow().map(always)),
    ("AWF401", flow().parallel([]), flow().parallel([BODY])),
    ("AWF401", flow().branch([]), flow().branch([], otherwise=BODY)),
    ("AWF402", alone(BODY).then(BODY), alone(BODY).then(BODY, name="again")),
    ("AWF402", alone(BODY).map(always, name=BODY.name), alone(BODY).then(sequence(BODY))),
    ("AWF402", flow().parallel([BODY, BODY]), flow().parallel([BODY]).parallel([BODY])),
    (
        "AWF402",
        flow().branch([(always, BODY)], otherwise=BODY),
        flow().branch([(always, BODY)], otherwise=agent()),
    ),
    ("AWF404", alone(always), alone(Step("always", always))),
    ("AWF404", alone(alone(BODY)), alone(alone(BODY).commit())),
    ("AWF404", flow().parallel([BODY, None]), flow().branch([(always, BODY)], otherwise=None)),
    *(("AWF405", fan_out(BODY, bad), fan_out(BODY, 1)) for bad in (0, -1, 2.0, True, "2", None)),
    ("AWF405", flow(max_concurrency=0).then(BODY), flow(max_concurrency=1).then(BODY)),
    (
        "AWF405",
        flow(max_concurrency=2).foreach(BODY, concurrency=3),
        flow(max_concurrency=3).foreach(BODY, concurrency=3),
    ),
    (
        "AWF405",
        flow(max_concurrency=1).then(fan_out(BODY).commit()),
        flow(max_concurrency=2).then(fan_out(BODY).commit()),
    ),
    (
        "AWF406",
        flow().do_while(BODY, always, max_iterations=0),
        flow().do_while(BODY, always, max_iterations=1),
    ),
    ("AWF406", flow().do_until(BODY, True), flow().do_until(BODY, always)),
    ("AWF406", flow().branch([(True, BODY)]), flow().branch([[always, BODY]])),
    ("AWF406", flow().branch([BODY]), flow().branch([(always, BODY)])),
    ("AWF406", flow().parallel(BODY), flow().parallel((BODY,))),
    ("AWF406", flow().map(BODY), flow().map(always)),
    ("AWF406", flow().foreach(BODY, items="ab"), flow().foreach(BODY, items=[])),
    ("AWF406", flow().foreach(BODY, items={"a", "b"}), flow().foreach(BODY, items=range(2))),
    ("AWF406", alone(Step("a", lambda x, y: 0)), alone(Step("a", lambda x, ctx, y=1: 0))),
    ("AWF406", alone(Questionnaire("q", output=None)), alone(Questionnaire("q", output=dict))),
    ("AWF406", flow(version=2).then(BODY), flow(version="2").then(BODY)),
    ("AWF406", expiring(expires_after=0), expiring(expires_after=0.5)),
    ("AWF406", expiring(on_expiry=False), expiring(expires_after=1, on_expiry=False)),
    ("AWF406", expiring(expires_after=1, on_expiry=always), expiring(expires_after=1)),
]


@pytest.mark.parametrize(("code", "broken", "sound"), BOUNDARIES)
def test_each_rule_at_its_boundary(code, broken, sound):
    assert (codes(broken), codes(sound)) == ([code], [])


@pytest.mark.parametrize(
    ("option", "bad", "good"),
    [
        ("approval", "Durable", "durable"),
        ("prompt", None, always),
        ("instructions", 1, "Be brief."),
        ("tools", always, [always]),
        ("asks", "no", False),
        ("background", "false", True),
        ("optional", None, True),
        ("max_tokens", 0, 1),
        ("max_output_repairs", -1, 0),
        ("expires_after", "1h", 3600),
        ("timeout", 0, 0.001),
        ("timeout", float("nan"), None),
        ("timeout", 10**400, 10**9),
        ("retry", 3, Retry(3)),
        ("retry", Retry(0), Retry(1)),
        ("retry", Retry(2, backoff=-1), Retry(2, backoff=0)),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str | int) else None,
)
def test_an_invalid_option_is_named(option, bad, good):
    [violation] = violations(alone(agent(**{option: bad})))
    assert (violation.code, violation.option, violation.path) == ("AWF406", option, "agent")
    assert codes(alone(agent(**{option: good}))) == []


@pytest.mark.parametrize(
    "named",
    [
        lambda name: flow(name).then(BODY),
        lambda name: alone(function(name)),
        lambda name: flow().then(BODY, name=name),
        lambda name: flow().parallel([agent(name)]),
        lambda name: flow().map(always, name=name),
    ],
)
def test_names(named):
    for name in ["", "a/b", "a#1", "a@1", "a=b", "a\n", "\x7f", "\x85", 7]:
        assert codes(named(name)) == ["AWF403"], name
    for name in ["a b", "v1.2", "審査", "why?"]:
        assert codes(named(name)) == [], name


def test_fifty_levels_are_the_most():
    body = BODY
    for _ in range(50):
        body = sequence(body)
    [(path, _)] = body.steps()
    assert len(path.split("/")) == 50
    assert codes(alone(body)) == ["AWF407"]


def test_ten_thousand_nodes_are_the_most_counting_each_use():
    hundred = sequence(*(function(f"step-{n}") for n in range(99)))
    builder = flow()
    for number in range(100):
        builder.then(hundred, name=f"use-{number}")
    assert codes(builder) == []
    assert codes(builder.map(always)) == ["AWF407"]


def test_an_exponential_tree_is_refused_without_a_walk(monkeypatch):
    body = BODY
    for _ in range(12):
        body = flow().then(body, name="a").then(body, name="b").commit()
    builder = flow()
    for number in range(1000):
        builder.then(body, name=f"use-{number}")
    entered = property(lambda workflow: pytest.fail("a nested workflow was entered"))
    monkeypatch.setattr(shape.CommittedWorkflow, "children", entered)
    assert codes(builder) == ["AWF407"]


def test_every_violation_is_reported_at_once():
    builder = flow("a/b").then(always).parallel([]).do_while(BODY, None)
    builder.then(agent("x", asks=True, background=True, resumable="a:b")).map(always, name="x")
    builder.foreach(asker(approval="durable", resumable="key"), concurrency=2, name="each")
    builder.foreach(keyed("y", "KEY"), concurrency=0)
    assert sorted((violation.code, violation.path) for violation in violations(builder)) == [
        ("AWF101", "each/asker"),
        ("AWF102", "x"),
        ("AWF103", "each/asker"),
        ("AWF104", "x"),
        ("AWF201", "x"),
        ("AWF202", "each/asker"),
        ("AWF203", "foreach-1/y"),
        ("AWF401", "parallel-1"),
        ("AWF402", "x"),
        ("AWF403", ""),
        ("AWF404", "then-1"),
        ("AWF405", "foreach-1"),
        ("AWF406", "loop-1"),
    ]
