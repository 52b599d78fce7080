"""What is not known about what a graph runs."""

from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.unknowns import NotFollowed
from wflint.facts.workflows import HostedFunction, PlainFunction, Workflow
from wflint.rules.queries.effects import adds_up, parting, repeated_in_a_loop
from wflint.rules.queries.loose_ends.marking import not_known
from wflint.rules.queries.outside_runs import pauses_in_a_run, replayed_askings_in_use
from wflint.rules.queries.workflows import schedule_of, workflows_outside_tests


def loose_ends(facts: Facts) -> Iterator[NotFollowed]:
    yield from _open_routes(facts)
    yield from _with_too_many_steps(facts)
    yield from _perhaps_repeated(facts)


def pauses_of_no_graph(facts: Facts) -> Iterator[NotFollowed]:
    """Those in a function that the project uses, but that no graph is seen to call."""
    askings = [each for each in facts.of(Asking) if each.framework == "langgraph"]
    hosted = facts.derived(pauses_in_a_run)
    # Users are found by name, so those of a function in a graph are also its namesake's.
    plain, in_graphs = facts.of(PlainFunction), {each.where.at for each in facts.of(HostedFunction)}
    taken = {each.name for each in plain if each.where.at in in_graphs}
    unused = {each.where.at for each in plain if not each.users or each.name in taken}
    for asking in askings if facts.of(Workflow) else ():
        entry, at = asking.situation.entry, asking.where.at
        is_used = entry.kind == "function" and not entry.is_test and entry.at not in unused
        if is_used and at not in hosted and not asking.is_inner:
            reason = f"no node or tool is seen to call `{entry.name}`"
            yield not_known(at, "the graph of this pause", reason, entry.at)


def _open_routes(facts: Facts) -> Iterator[NotFollowed]:
    """A router without a map of paths may name a node that is not there."""
    for graph in workflows_outside_tests(facts):
        for router in graph.decisions:
            if (
                router.router_at
                and router.added_at
                and not (router.is_complete or router.returned_part)
            ):
                part, reason = f'what follows "{router.source}"', "its router's result is not known"
                yield not_known(router.added_at, part, reason, router.router_at)


def _with_too_many_steps(facts: Facts) -> Iterator[NotFollowed]:
    for graph in workflows_outside_tests(facts):
        if schedule_of(facts, graph).is_cut_short:
            reason = "there are too many ways through the graph"
            yield not_known(graph.where.at, "which nodes run together", reason, graph.where.at)


def _perhaps_repeated(facts: Facts) -> Iterator[NotFollowed]:
    """The first call before a pause that may change something, unless another surely does."""
    for asking in facts.derived(replayed_askings_in_use):
        unclear = (e for e in asking.before if e.effect.kind == "unclear" and not e.is_guarded)
        action = next((each for each in unclear if not each.name.endswith("commit")), None)
        is_reported = any(map(adds_up, asking.before)) or repeated_in_a_loop(asking)
        if action and not (is_reported or asking.situation.entry.is_test):
            where, name = parting(action, asking)
            reason = f"it {action.effect.does}, and does so again on each resume"
            yield not_known(
                where.at, f"whether `{name}` is safe to repeat", reason, action.where.at
            )
