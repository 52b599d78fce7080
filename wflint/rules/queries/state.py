"""Who writes what to the state of a workflow."""

from collections.abc import Iterator, Sequence

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.state import Update
from wflint.facts.values import Constant, Data, Items, Mapping, Record, is_none, options
from wflint.facts.workflows import Node, Tool, Workflow
from wflint.rules.queries.workflows import schedule_of

_MAX_LISTED = 4


def parts_of(workflow: Workflow) -> Iterator[Node | Tool]:
    """Its nodes or hooks, and the tools that it or they call."""
    yield from workflow.tools
    yield from workflow.hooks
    for node in workflow.nodes if workflow.kind == "graph" else ():
        yield node
        yield from node.tools


def in_words(part: Node | Tool) -> str:
    kind = "tool" if isinstance(part, Tool) else "hook" if part.kind.endswith("hook") else "node"
    return f"{kind} {quoted(part.name or '?')}"


def listing(names: Sequence[str]) -> str:
    """Such as `"a", "b" and 3 more`."""
    words = [quoted(each) for each in names]
    if len(words) > _MAX_LISTED:
        words[_MAX_LISTED - 1 :] = [f"{len(words) - _MAX_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def keys_set_before(facts: Facts, graph: Workflow, node: str, *, filled: bool = False) -> set[str]:
    """Those that an input or an earlier node is seen to give a value; if `filled`, not a blank."""
    schedule = schedule_of(facts, graph)
    earlier = (
        each for each in graph.nodes if node in schedule.reachable(schedule.following(each.name))
    )
    keys = {key for each in earlier for update in each.updates for key in _own_keys(update)}
    for given in _inputs(facts, graph):
        for key, value in given.entries if isinstance(given, Mapping) else ():
            if isinstance(key, str) and not (filled and _is_blank(value)):
                keys.add(key)
    return keys


def may_be_given(facts: Facts, graph: Workflow, key: str) -> bool:
    """False only if the graph is seen to be run, and no input has anything under the key."""
    inputs = _inputs(facts, graph)
    return not inputs or any(
        not isinstance(each, Mapping) or each.others or not _is_blank(each.get(key))
        for each in inputs
    )


def _inputs(facts: Facts, graph: Workflow) -> list[Data]:
    runs = (run for run in facts.of(Run) if run.workflow and run.workflow.at == graph.where.at)
    given = (each for run in runs if not run.answers for each in options(run.input))
    return [_as_entries(each) for each in given if not is_none(each)]


def _as_entries(given: Data) -> Data:
    """A state may be given as an instance of its class."""
    return given.fields if isinstance(given, Record) and given.kind != "Command" else given


def _is_blank(value: Data | None) -> bool:
    return value in (None, Items(())) or (isinstance(value, Constant) and not value.value)


def _own_keys(update: Update) -> list[str]:
    return [each.key for each in update.writes if not each.is_handed_back]
