import itertools

import pytest

from tests.engine.steps import NO, YES, Verdict, ask, chain, pending, where
from wfengine import Questionnaire, Refused, Workflow

EVERYWHERE = (
    Workflow("f")
    .parallel(
        [
            Workflow("a").foreach(ask, items=[0, 1], concurrency=2, name="rows").commit(),
            Workflow("b").branch([(lambda ctx: True, ask)], name="if").commit(),
            where,
        ],
        name="all",
    )
    .commit()
)
PATHS = ["all/a/rows@0/ask", "all/a/rows@1/ask", "all/b/if/ask"]


@pytest.mark.parametrize("order", list(itertools.permutations(PATHS)))
def test_answers_go_to_their_paths_in_any_order(backend, order):
    run = backend().run_sync(EVERYWHERE)
    for done, path in enumerate(order):
        assert (run.status, pending(run)) == ("blocked", sorted(order[done:]))
        run = backend().resume_sync(EVERYWHERE, run.id, {path: {**YES, "note": path}})
    assert [each.note for each in (*run.output["a"], run.output["b"]["ask"])] == PATHS


def test_each_round_of_a_loop_asks_anew(backend):
    flow = Workflow("f").do_until(ask, lambda ctx: ctx.input.ship, name="try").commit()
    run = backend().resume_sync(flow, backend().run_sync(flow).id, {"try#1/ask": NO})
    assert pending(run) == ["try#2/ask"]
    assert backend().resume_sync(flow, run.id, {"try#2/ask": YES}).output == Verdict(ship=True)


@pytest.mark.parametrize(("concurrency", "asked"), [(1, 1), (2, 12)])
def test_only_overlapping_items_go_on_past_a_pause(backend, concurrency, asked):
    flow = Workflow("f").foreach(ask, concurrency=concurrency, name="rows").commit()
    run = backend().run_sync(flow, [0] * 12)
    assert pending(run) == [f"rows@{index}/ask" for index in range(asked)]


def test_each_question_has_its_own_text_and_defaults(backend):
    form = Questionnaire(
        "ask",
        output=Verdict,
        show=lambda ctx: f"Ship {ctx.item}?",
        defaults=lambda ctx: {"ship": ctx.item == "a"},
    )
    flow = Workflow("f").foreach(form, concurrency=2).commit()
    run = backend().run_sync(flow, ["a", "b"])
    assert [
        (each.kind, each.text, each.schema["properties"]["ship"]["default"]) for each in run.pending
    ] == [("questionnaire", "Ship a?", True), ("questionnaire", "Ship b?", False)]
    run = backend().resume_sync(flow, run.id, {path: {} for path in pending(run)})
    assert [each.ship for each in run.output] == [True, False]


@pytest.mark.parametrize(
    ("answer", "fault"),
    [({}, "ship"), ({"ship": "perhaps"}, "ship"), ({**YES, "noet": ""}, "noet"), (3, "object")],
)
def test_an_invalid_answer_leaves_its_question_pending(backend, answer, fault):
    run = backend().run_sync(EVERYWHERE)
    backend().resume_sync(EVERYWHERE, run.id, {PATHS[0]: answer, PATHS[1]: YES})
    run = backend().get(run.id)
    assert pending(run) == [PATHS[0], PATHS[2]]
    assert fault in run.pending[0].violation


@pytest.mark.parametrize(
    ("path", "reason"), [("nowhere", "not a pending question"), (PATHS[0], "answer already")]
)
def test_a_stray_or_second_answer_is_refused_by_name(backend, path, reason):
    run = backend().resume_sync(EVERYWHERE, backend().run_sync(EVERYWHERE).id, {PATHS[0]: YES})
    with pytest.raises(Refused, match=f"{path}.*{reason}"):
        backend().resume_sync(EVERYWHERE, run.id, {PATHS[1]: YES, path: NO})
    assert backend().get(run.id) == run


def test_resuming_a_completed_run_gives_its_typed_output_and_runs_nothing(backend):
    events, flow = [], chain(ask)
    run = backend().resume_sync(flow, backend().run_sync(flow).id, {"ask": YES})
    assert backend(on_event=events.append).resume_sync(flow, run.id) == run
    assert events == []
    with pytest.raises(Refused, match="has completed"):
        backend().resume_sync(chain(ask, where), run.id)
