"""What is wrong with an answer to an agent's gates."""

from collections.abc import Collection, Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.runs import Run, is_no_map_of_ids
from wflint.facts.values import (
    FOR_EACH,
    REORDERED,
    Constant,
    Data,
    Items,
    Mapping,
    Open,
    is_none,
    open_parts,
    options,
)
from wflint.facts.workflows import Workflow

ALL_DECISIONS = ("approve", "edit", "reject", "respond")


def flaws_of_answer(answer: Data, allowed: Collection[str]) -> Iterator[str]:
    for option in options(answer):
        decisions = option.get("decisions") if isinstance(option, Mapping) else None
        is_open = isinstance(option, Mapping) and option.others is not None
        if decisions is not None:
            yield from _flaws_of_list(decisions, allowed)
        elif is_no_map_of_ids(option) and not is_open:
            yield 'the resume value has no "decisions" key'
        elif isinstance(option, Mapping) and not option.entries:
            for _, under_an_id in option.unnamed:
                yield from flaws_of_answer(under_an_id, allowed)


def _flaws_of_list(decisions: Data, allowed: Collection[str]) -> Iterator[str]:
    for option in options(decisions):
        if isinstance(option, Items):
            if any(map(_follows_another_order, option.items)):
                yield "the decisions are put in another order than the requests"
            # What decides how long a list grows is among its unknown items.
            for item in (e for e in option.items if not (option.is_open and isinstance(e, Open))):
                yield from (flaw for each in options(item) if (flaw := _flaw_of(each, allowed)))
        elif is_no_map_of_ids(option):
            yield '"decisions" is not a list'


def _follows_another_order(item: Data) -> bool:
    steps = item.steps if isinstance(item, Open) else ()
    return "action_requests" in steps and steps[-2:] == (REORDERED, FOR_EACH)


def _flaw_of(decision: Data, allowed: Collection[str]) -> str | None:
    if not isinstance(decision, Mapping):
        is_plain = is_no_map_of_ids(decision) and not is_none(decision)
        return 'a decision is not a dict with a "type"' if is_plain else None
    kind = decision.get("type")
    if kind is None:
        return None if decision.others else 'a decision has no "type"'
    names = [each.value for each in options(kind) if isinstance(each, Constant)]
    for name in names:
        if name not in ALL_DECISIONS:
            return f"{quoted(str(name))} is no type of decision"
    if names and len(names) == len(options(kind)) and not any(name in allowed for name in names):
        return f"no gate allows the decision {quoted(str(names[0]))}"
    if kind == Constant("edit") and not (decision.get("edited_action") or decision.others):
        return 'an "edit" decision has no "edited_action"'
    edited = decision.get("edited_action") if kind == Constant("edit") else None
    if isinstance(edited, Mapping) and not edited.others:
        lacking = (key for key in ("name", "args") if edited.get(key) is None)
        return next((f'"edited_action" has no "{key}"' for key in lacking), None)
    return None


def is_for_one_request(facts: Facts, run: Run, answer: Data, agent: Workflow) -> bool:
    """A handler sends one decision, though a model may make any number of calls at once."""
    lists = [
        each
        for option in options(answer)
        for each in options(option.get("decisions") if isinstance(option, Mapping) else None)
    ]
    is_one = all(isinstance(e, Items) and len(e.items) == 1 and not e.is_open for e in lists)
    if not (lists and is_one and run.situation.entry.is_request) or run.is_after_a_count:
        return False
    # What is seen of one place that makes the agent holds for the others.
    is_limited = any(each.calls_one_tool_a_turn for each in facts.of(Workflow))
    is_counted = any(
        use.kind == "counted" and "action_requests" in (use.steps or ())
        for each in facts.of(Run)
        for use in each.result
    )
    return agent.asks_for_all_calls and not (is_limited or is_counted)


def call_without_a_request(facts: Facts, answer: Data, agent: Workflow) -> str:
    """A tool that is not gated, if there is a decision for each tool call whatever its name."""
    decisions = answer.get("decisions") if isinstance(answer, Mapping) else None
    rounds = [each for each in open_parts(decisions) if FOR_EACH in each.steps]
    is_by_calls = any("tool_calls" in each.steps for each in rounds)
    if not is_by_calls or agent.calls_one_tool_a_turn or not agent.is_complete:
        return ""
    uses = (use for run in facts.of(Run) for use in run.result if use.kind == "compared")
    names = {tool.name for tool in agent.tools}
    for use in uses:
        words = use.constants
        if "name" in (use.steps or ()) or not names.isdisjoint(words):
            return ""
    gated = {gate.tool for gate in agent.gates}
    return next((tool.name for tool in agent.tools if tool.name and tool.name not in gated), "")
