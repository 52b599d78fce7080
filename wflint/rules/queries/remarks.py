"""Finds a refusal that is only told from an approval by the remark that comes with it."""

from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.pauses import RouteByRemark
from wflint.facts.runs import Resume
from wflint.facts.workflows import END, Workflow
from wflint.findings import Related
from wflint.rules import Fault
from wflint.rules.queries.answers import (
    Sent,
    approves,
    hosts_of,
    is_a_verdicts_key,
    own_askings,
    refuses,
    sent_to,
    verdicts,
)
from wflint.rules.queries.workflows import schedule_of


def refusals_without_a_remark(facts: Facts) -> Iterator[Fault]:
    by_place = {route.where.at: (route, sent) for route, sent in _unremarked(facts)}
    for route, sent in by_place.values():
        yield Fault(
            f'a refusal that comes without "{route.remark}" seems to take the approving way',
            route.where,
            f'goes by the remark, not by "{route.key}"',
            (Related(sent.where.at, "may send no remark"), Related(route.pause_at, "pauses here")),
            is_guess=True,
            help="write the decision to the state, and route by that",
        )


def _unremarked(facts: Facts) -> Iterator[tuple[RouteByRemark, Sent]]:
    for found in facts.of(RouteByRemark):
        # To end the run is a right way to take a refusal.
        goes_on = found.target not in ("", END) or approves(found.route)
        if not goes_on or not is_a_verdicts_key(found.key) or refuses(found.route):
            continue
        for asking in (each for each in own_askings(facts) if each.where.at == found.pause_at):
            graphs = [graph for graph, _ in hosts_of(facts, asking)]
            if graphs and not any(_is_told_apart_later(facts, each, found) for each in graphs):
                sent = (each for each in sent_to(facts, asking) if each.is_sure)
                yield from ((found, each) for each in sent if _may_lack_it(facts, each, found))


def _is_told_apart_later(facts: Facts, graph: Workflow, found: RouteByRemark) -> bool:
    later = schedule_of(facts, graph).reachable([found.target]) - {found.node}
    nodes = [each for each in graph.nodes if each.name in later]
    uses = [use for each in nodes for use in each.state_uses]
    uses += (use for each in graph.decisions if each.source in later for use in each.state_uses)
    is_read = any(use.steps and use.steps[0] in found.differing for use in uses)
    return is_read or any(each.kind != "function" for each in nodes if each.name == found.target)


def _may_lack_it(facts: Facts, sent: Sent, found: RouteByRemark) -> bool:
    resumes = (each for each in facts.of(Resume) if each.where.at == sent.where.at)
    may_refuse = any(each.steps == (found.key,) for each in verdicts(sent.value))
    return may_refuse and any((found.remark, found.blank) in each.blanks for each in resumes)
