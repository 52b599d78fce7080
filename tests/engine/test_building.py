import dataclasses
import enum
import pickle
import subprocess
import sys

import pytest

from tests.engine.support import agent, always, asker, codes, flow, function
from wfengine import CommitError, Retry, read_only, requires_approval, step


def names(builder):
    return [node.name for node in builder.commit().nodes]


def paths(workflow):
    return [path for path, _ in workflow.steps()]


def test_unnamed_nodes_are_numbered_by_kind():
    body = function()
    builder = flow().map(always).parallel([body]).foreach(body).branch([(always, body)])
    builder.do_while(body, always).do_until(body, always).map(always).then(body)
    expected = "map-1 parallel-1 foreach-1 branch-1 loop-1 loop-2 map-2 function"
    assert names(builder) == expected.split()


def test_numbering_skips_names_taken_earlier_or_later():
    builder = flow().map(always, name="map-1").map(always).then(function("map-2")).map(always)
    assert names(builder) == ["map-1", "map-3", "map-2", "map-4"]


def test_paths_join_the_names_below_the_root():
    review = agent("review")
    per_file = flow("per-file").then(review).commit()
    builder = flow().then(review).foreach(review, name="a").foreach(per_file, name="b")
    builder.then(per_file).then(per_file, name="c").branch([(always, review)], otherwise=per_file)
    assert paths(builder.commit()) == [
        "review",
        "a/review",
        "b/per-file/review",
        "per-file/review",
        "c/review",
        "branch-1/review",
        "branch-1/per-file/review",
    ]


def test_an_enum_member_names_a_path_by_its_value():
    stage = enum.Enum("Stage", {"PLAN": "plan"}, type=str).PLAN
    assert paths(flow().foreach(agent(stage), name=stage).commit()) == ["plan/plan"]


def test_renaming_a_node_keeps_the_key_of_its_step():
    [(path, lead)] = flow().then(agent("lead", resumable=True), name="again").commit().steps()
    assert (path, lead.name, lead.fixed_key) == ("again", "lead", "lead")


def test_a_commit_is_a_snapshot_of_the_builder():
    builder = flow()
    assert builder.then(function("a")) is builder
    first = builder.commit()
    second = builder.then(function("b")).commit()
    assert (paths(first), paths(second)) == (["a"], ["a", "b"])


def test_lists_are_copied_when_they_are_given():
    bodies, items, tools, arms = [function()], [1], [always], [(always, function())]
    builder = flow().parallel(bodies).foreach(agent(tools=tools), items=items).branch(arms)
    for given in bodies, items, tools, arms:
        given.clear()
    parallel, foreach, branch = builder.commit().nodes
    assert (len(parallel.bodies), len(branch.arms)) == (1, 1)
    assert (foreach.items, foreach.body.tools) == ((1,), (always,))


def test_a_generator_serves_every_commit():
    builder = flow().parallel(function(name) for name in "ab")
    assert paths(builder.commit()) == paths(builder.commit()) == ["parallel-1/a", "parallel-1/b"]


def test_a_refused_builder_can_be_mended():
    builder = flow()
    assert codes(builder) == ["AWF401"]
    assert names(builder.then(function())) == ["function"]


@pytest.mark.parametrize("value", [agent(), function(), flow().map(always).commit()])
def test_steps_and_committed_workflows_are_immutable(value):
    with pytest.raises(dataclasses.FrozenInstanceError):
        value.name = "other"


def test_only_commit_sets_isolated():
    with pytest.raises(TypeError, match="isolated"):
        agent(isolated=True)


def test_the_decorator_takes_the_name_of_the_function_unless_given_one():
    assert (step(always).name, step(always).fn, step()(always).name) == ("always", always, "always")
    made = step(name="other", retry=Retry(2), timeout=3, optional=True)(always)
    assert (made.name, made.retry, made.timeout, made.optional) == ("other", Retry(2), 3, True)


def test_the_decorator_explains_a_positional_name():
    with pytest.raises(TypeError, match="name="):
        step("other")


def test_marked_tools_stay_callable_and_keep_both_marks():
    @requires_approval
    @read_only
    def peek():
        return "seen"

    assert peek() == "seen"
    assert peek.wfengine_read_only and peek.wfengine_requires_approval


@pytest.fixture
def error():
    with pytest.raises(CommitError) as caught:
        flow(max_concurrency=0).parallel([asker(prompt=lambda ctx: "Go.")]).commit()
    return caught.value


def test_the_error_lists_each_violation_with_its_path(error):
    assert str(error).splitlines() == [
        'workflow "flow" cannot be committed:',
        "  AWF405 max_concurrency must be a whole number of at least 1, not 0",
        '  AWF101 step "asker" asks questions but can overlap with a sibling'
        ' (at "parallel-1/asker")',
    ]


def test_the_error_can_be_pickled_though_its_steps_cannot(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.violations, str(copy)) == (error.violations, str(error))


def test_importing_the_engine_loads_no_heavy_library():
    program = "import sys, wfengine; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "wfengine.shape" in loaded
    assert not {"libcst", "pydantic", "pydantic_ai", "temporalio"} & set(loaded)
