"""Code that keeps a pause, raised as an exception, from getting out as it is."""

from collections.abc import Container, Iterator

from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.pauses import Caught, Witness
from wflint.findings import CatchOnlyErrors, LetThrough, Location, Repair
from wflint.rules import Fault
from wflint.rules.queries.versions import in_words, older_than

_STOPS = "stops a pause from getting out, so nobody is asked"
_WORDS = {
    "handler": (f"`{{}}` {_STOPS}", "catches the pause"),
    "finally": (f"`{{}}` in `finally` {_STOPS}", "discards the pause"),
    "suppression": (f"`{{}}` {_STOPS}", "suppresses the pause"),
    "collector": (f"`return_exceptions=True` {_STOPS}", "turns the pause into a result"),
    "group": (f"a `TaskGroup` {_STOPS}", "wraps the pause in an ExceptionGroup"),
    "fallback": ("`{}` takes a pause for a failure", "catches the pause"),
    "retry": (
        "a retry decorator takes a pause for a failure, and runs the function again",
        "retries the pause",
    ),
}


def swallowed_pauses(
    facts: Facts, *frameworks: str, but_for: Container[Location] = ()
) -> Iterator[Fault]:
    for caught in facts.of(Caught):
        if caught.pause.at in but_for:
            continue
        if caught.framework in frameworks and caught.outcome in ("dropped", "replaced"):
            message, label = _WORDS[caught.catcher]
            if (caught.catcher, caught.outcome) == ("handler", "replaced"):
                label += " and raises something else"
            pause = caught.pause
            fault = Fault(
                message.format(caught.code), caught.where, label, pause.calls, (pause.note,)
            )
            if (release := caught.mended_in) is None:
                yield fault._replace(fixes=tuple(_repairs(caught)))
            elif version := older_than(facts, caught.where, release):
                yield fault._replace(
                    message=f"{fault.message}, with {in_words(version)}",
                    help=f"upgrade to {release} or later, or leave this tool out of its `tools`",
                )


def is_swallowed(facts: Facts, pause: Location) -> bool:
    """On some way to it."""
    return any(each.at == pause for each in _dropped(facts))


def is_swallowed_on_its_way(facts: Facts, asking: Asking) -> bool:
    """Another node may call the same helper with nothing around it."""
    way = [each.location for each in asking.witness.calls]
    # A function that is run as a root lacks the callers that it is seen to have elsewhere.
    is_whole = asking.situation.entry.kind == "hosted"
    for pause in _dropped(facts):
        caught = [each.location for each in pause.calls]
        if way[-len(caught) :] == caught or (not is_whole and pause.at == asking.where.at):
            return True
    return False


def _dropped(facts: Facts) -> Iterator[Witness]:
    return (e.pause for e in facts.of(Caught) if e.outcome == "dropped" and not e.mended_in)


def _repairs(caught: Caught) -> Iterator[Repair]:
    at = caught.where.at
    match caught.catcher, caught.framework:
        case "handler", "langgraph":
            yield LetThrough(at, "langgraph.errors", "GraphBubbleUp")
        case "handler", "pydantic-ai":
            yield LetThrough(at, "pydantic_ai", caught.error)
        case "handler", "strands":
            yield LetThrough(at, "strands.interrupt", "InterruptException")
        case "handler", "adk":
            yield CatchOnlyErrors(at)  # Its pause is no `Exception`.
