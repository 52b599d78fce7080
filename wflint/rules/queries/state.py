"""Who writes what to the state of a workflow."""

from collections.abc import Iterator, Sequence

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.state import Update
from wflint.facts.values import Constant, Items, Mapping, options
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
    kind = "tool" if isinstance(part, Tool) else "hook" if part.kind == "hook" else "node"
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
    for run in facts.of(Run):
        is_of_it = run.workflow is not None and run.workflow.at == graph.where.at
        for given in options(run.input) if is_of_it else ():
            for key, value in given.entries if isinstance(given, Mapping) else ():
                is_blank = value == Items(()) or (isinstance(value, Constant) and not value.value)
                if isinstance(key, str) and not (filled and is_blank):
                    keys.add(key)
    return keys


def _own_keys(update: Update) -> list[str]:
    return [each.key for each in update.writes if not each.is_handed_back]
