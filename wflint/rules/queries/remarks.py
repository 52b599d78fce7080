"""Finds a refusal that is only told from an approval by the remark that comes with it."""

from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.pauses import RouteByRemark
from wflint.facts.values import Constant, Mapping, Open, options
from wflint.facts.workflows import END, Workflow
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
from wflint.rules.queries.pausing import own_runs
from wflint.rules.queries.workflows import schedule_of


def refusals_without_a_remark(facts: Facts) -> Iterator[tuple[RouteByRemark, Sent]]:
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
    """A client's remark may be blank, unless the handler looks at it first."""
    if not isinstance(sent.value, Mapping):
        return False
    if not any(each.steps == (found.key,) for each in verdicts(sent.value)):
        return False
    runs = (run for run in facts.derived(own_runs) if sent.value in run.answers)
    senders = [run for run in runs if run.situation.entry.is_request]
    remarks = options(sent.value.get(found.remark))
    origins = {each.part_of for each in remarks if isinstance(each, Open) and each.part_of}
    if not senders or any(origins & run.conditions for run in senders):
        return False
    return Constant(found.blank) in remarks or any(each.may_be_blank for each in origins)
