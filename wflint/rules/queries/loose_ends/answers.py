"""What is not known about the way of an answer."""

from collections.abc import Iterator

from wflint.effects import effect_of
from wflint.facts import Facts
from wflint.facts.runs import Resume
from wflint.facts.serving import HandedOver
from wflint.facts.unknowns import NotFollowed
from wflint.facts.values import is_a_test_file
from wflint.rules.queries import pausing
from wflint.rules.queries.answers import (
    asks_for_a_decision,
    own_askings,
    sent_to,
    uses_of,
    verdicts,
)
from wflint.rules.queries.effects import effects_of
from wflint.rules.queries.loose_ends.marking import not_known
from wflint.rules.queries.replies import is_ever_resumed
from wflint.rules.queries.workflows import workflow_of


def loose_ends(facts: Facts) -> Iterator[NotFollowed]:
    yield from _handed_over(facts)
    yield from _never_answered(facts)
    yield from _read_unseen(facts)
    yield from _true_unless_blank(facts)


def _handed_over(facts: Facts) -> Iterator[NotFollowed]:
    resumed = {
        run.workflow.at
        for run in facts.derived(pausing.own_runs)
        if run.workflow and pausing.goes_on(run)
    }
    for where, reference, _, to, _ in facts.of(HandedOver):
        workflow = workflow_of(facts, reference)
        is_own = workflow and not workflow.is_in_a_test
        if is_own and pausing.is_pausing(workflow) and reference.at not in resumed:
            reason = f"it is handed to `{to}`, which the linter cannot follow"
            yield not_known(where.at, "how this graph is run and resumed", reason, reference.at)


def _never_answered(facts: Facts) -> Iterator[NotFollowed]:
    """Another service may resume it, so this is no fault of AWF805's."""
    if any(not each.situation.entry.is_test for each in facts.of(Resume)):
        return
    for run in facts.derived(pausing.own_runs):
        is_shown = run.situation.entry.is_request and run.reception.sight == "looked at"
        graph = workflow_of(facts, run.workflow) if is_shown and not run.store.is_absent else None
        if graph and pausing.is_pausing(graph) and not is_ever_resumed(facts, graph):
            reason = "a handler looks for it, but nothing in the project is seen to resume it"
            yield not_known(
                graph.where.at, "how this graph's pause is answered", reason, run.where.at
            )


def _read_unseen(facts: Facts) -> Iterator[NotFollowed]:
    """An answer is only tested as what unknown code makes of it."""
    for asking in own_askings(facts):
        tests = [use for use in asking.uses if use.kind in ("compared", "truth")]
        passed = (use for use in asking.uses if use.kind == "passed" and use.steps is not None)
        unread = (use for use in passed if not str(use.detail).startswith("pydantic."))
        calls = [use for use in unread if effect_of(str(use.detail or "")).kind == "none"]
        is_decided_unseen = tests and all(use.steps is None for use in tests)
        if (
            calls
            and is_decided_unseen
            and effects_of(asking.after)
            and not asking.situation.entry.is_test
        ):
            reason = "it is tested only as what a call that is not followed makes of it"
            yield not_known(asking.where.at, "which answers approve", reason, calls[0].at)


def _true_unless_blank(facts: Facts) -> Iterator[NotFollowed]:
    """A request for approval only tests whether its answer is true, which any word is."""
    for asking in own_askings(facts):
        tests = {
            (e.kind, e.steps)
            for e in uses_of(facts, asking)
            if e.kind in ("compared", "truth", "read")
        }
        if tests != {("truth", ())} or not asks_for_a_decision(asking):
            continue
        for sent in sent_to(facts, asking):
            is_untyped = any(each[:2] == ((), "anything") for each in verdicts(sent.value))
            if is_untyped and not is_a_test_file(sent.where.at.path):
                reason = "the pause takes any true value for a yes, and this one may be a text"
                yield not_known(sent.where.at, "what is sent as a refusal", reason, asking.where.at)
