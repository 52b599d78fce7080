"""What is wrong with a workflow's breakpoints, or with the way past them."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from wflint.facts import Facts, Where
from wflint.facts.runs import Run
from wflint.facts.values import Mapping, Use, influences, is_none, options
from wflint.facts.workflows import START, Breakpoints, Node, Workflow
from wflint.findings import Location
from wflint.rules.queries.answers import verdicts
from wflint.rules.queries.effects import effects_of
from wflint.rules.queries.pausing import own_runs, stops
from wflint.rules.queries.runs import earlier_on_its_thread
from wflint.rules.queries.workflows import schedule_of, workflow_of, workflows_outside_tests

_EVERY_NODE = "*"


class Stray(NamedTuple):
    """A breakpoint that names no node."""

    where: Where
    name: str
    workflow: Workflow
    is_for_one_call: bool


def strays(facts: Facts) -> Iterator[Stray]:
    for workflow in workflows_outside_tests(facts):
        for name in _unknown(workflow.breakpoints, workflow):
            yield Stray(workflow.where, name, workflow, is_for_one_call=False)
    runs = [(run, workflow_of(facts, run.workflow)) for run in facts.derived(own_runs)]
    named = [(run, set(_unknown(run.breakpoints, each)), each) for run, each in runs if each]
    for run, names, workflow in named:
        # One call may serve several graphs, each of which has only some of the nodes.
        same = (others for each, others, _ in named if each.where.at == run.where.at)
        for name in sorted(names.intersection(*same)) if names else ():
            yield Stray(run.where, name, workflow, is_for_one_call=True)


def _unknown(breakpoints: Breakpoints, workflow: Workflow) -> list[str]:
    names = [*breakpoints.before, *breakpoints.after]
    if workflow.kind == "agent":
        tools = {tool.name for tool in workflow.tools} - {"agent", "model", "tools"}
        return [name for name in names if name in tools]
    known = {_EVERY_NODE, START, *(node.name for node in workflow.nodes)}
    return [name for name in names if workflow.has_all_nodes and name not in known]


class DecisiveUpdate(NamedTuple):
    """A caller writes to the state, and then lets the run go on from a breakpoint."""

    update: Run
    uses: list[Use]
    """Of the state, anywhere in the graph."""
    nearest: set[Location]
    """The places of those at a breakpoint, which see an entry as the caller wrote it."""


def decisive_updates(facts: Facts) -> list[DecisiveUpdate]:
    found = []
    for run in facts.derived(own_runs):
        workflow = workflow_of(facts, run.workflow)
        if not (workflow and workflow.is_complete and run.takes_input and is_none(run.input)):
            continue
        update = next(reversed(earlier_on_its_thread(facts, run)), None)
        if update and update.verb == "update" and isinstance(update.input, Mapping):
            readers = [(node.name, node.state_uses) for node in workflow.nodes]
            readers += [(each.source, each.state_uses) for each in workflow.decisions]
            uses = [(name, use) for name, own in readers for use in own if _reads_an_entry(use)]
            # The class of a state that has attributes may convert what it is given.
            if any(use.is_attribute and len(use.steps or ()) == 1 for _, use in uses):
                continue
            nearest = {
                use.at
                for name, use in uses
                if name in stops(workflow) and use.steps and _is_as_written(workflow, use.steps[0])
            }
            found.append(DecisiveUpdate(update, [use for _, use in uses], nearest))
    return found


def _is_as_written(workflow: Workflow, key: Hashable) -> bool:
    """No reducer makes something else of it, and no node at a breakpoint writes it."""
    declared = workflow.state.key(str(key)) if workflow.state else None
    nodes = (each for each in workflow.nodes if each.name in stops(workflow))
    writes = (write for node in nodes for update in node.updates for write in update.writes)
    is_rewritten = any(each.key == key and not each.is_handed_back for each in writes)
    return not is_rewritten and (declared is None or declared.merging == "none")


def _reads_an_entry(use: Use) -> bool:
    """Or hands the whole state to code that may."""
    return bool(use.steps) or (use.steps == () and use.kind == "passed")


class UnreadVerdict(NamedTuple):
    update: Run
    key: str
    guarded: Node


def _may_be_read(workflow: Workflow, key: Hashable) -> bool:
    uses = workflow.state_uses
    read = {use.steps[0] for use in uses if use.steps}
    declared = {each.name for each in (workflow.state.keys if workflow.state else ())} or read
    is_handed_on = any(use.steps == () and use.kind in ("passed", "spread") for use in uses)
    # What is read and is no key is a method or a property. A tool node reads the messages.
    return key in (*read, "messages") or is_handed_on or not read <= declared


def unread_verdict(facts: Facts, run: Run, workflow: Workflow) -> UnreadVerdict | None:
    """A yes or no is written to the state before a run goes on, and nothing reads it."""
    update = next(reversed(earlier_on_its_thread(facts, run)), None)
    schedule, (before, after, _) = schedule_of(facts, workflow), workflow.breakpoints
    firsts = [
        *before,
        *(e for name in after for e in schedule.following(name, by_fixed_edges=True)),
    ]
    # Of several breakpoints, it is not known which one the run goes on from.
    ahead = schedule.reachable(firsts, by_fixed_edges=True) if len(firsts) == 1 else before
    acting = (each for each in workflow.nodes if each.name in ahead)
    guarded = next(
        (each for each in acting if each.kind == "tools" or effects_of(each.actions)), None
    )
    if not (update and guarded and update.verb == "update" and isinstance(update.input, Mapping)):
        return None
    is_known = workflow.is_complete and all(e.kind in ("function", "tools") for e in workflow.nodes)
    if update.options.get("as_node") or update.input.others or not is_known:
        return None
    if any(_may_be_read(workflow, key) for key, _ in update.input.entries):
        return None
    for key, value in update.input.entries:
        is_tested = not influences(value).isdisjoint(run.conditions)
        found = (each for option in options(value) for each in verdicts(option, (key,)))
        if not is_tested and any(each.kind == "refusal" for each in found):
            return UnreadVerdict(update, str(key), guarded)
    return None
