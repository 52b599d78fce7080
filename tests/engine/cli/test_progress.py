import pytest

from wfengine import Questionnaire, Runner, Step, Workflow
from wfengine.cli.progress import Progress

same = Step("same", lambda value: value)
ask = Questionnaire("ask", output=bool)


def body():
    return Workflow("body")


def is_odd(ctx):
    return ctx.item % 2


@pytest.mark.parametrize(
    ("builder", "count"),
    [
        (body().map(is_odd), "5/5"),
        (body().then(same).map(is_odd), "5/5"),
        (body().then(same).then(ask), "0/5"),
        (body().branch([(is_odd, ask)]), "3/5"),
        (body().branch([(is_odd, ask)], otherwise=body().map(is_odd).commit()), "3/5"),
        (body().parallel([same, body().branch([(is_odd, ask)]).commit()]), "3/5"),
        (body().do_until(same, lambda ctx: ctx.iteration == 3), "5/5"),
        (body().foreach(ask, items=lambda ctx: range(ctx.item)), "1/5"),
    ],
)
def test_an_item_counts_once_all_of_it_has_finished(tmp_path, builder, count):
    flow = Workflow("w").foreach(builder.commit(), items=list(range(5)), concurrency=2).commit()
    progress = Progress(flow)
    Runner(tmp_path, on_event=progress.note).run_sync(flow)
    row = progress.rows()[0].plain
    assert row.endswith(f" {count}")
    assert row[0] == ("✓" if count == "5/5" else "?")
