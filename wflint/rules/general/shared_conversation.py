from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.conversations import Turn
from wflint.facts.values import (
    MADE_ONCE,
    Constant,
    Data,
    OneOf,
    Open,
    Origin,
    Text,
    influences,
    made_from,
    open_parts,
)
from wflint.facts.workflows import Store
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.pausing import order_of
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import outermost_workflows, workflow_of

# An id that a function draws also hangs on the call that draws it.
_DRAWS = ("chance", "clock")
_AT_START_UP = "that is made once, at start-up"
_NEW_IDS = ("random id", "time")


class _Shared(NamedTuple):
    """A key that is the same for every user."""

    words: str
    is_a_default: bool = False
    at: Location | None = None


def check(facts: Facts) -> Iterator[Fault]:
    reported: dict[object, set[Path]] = {}
    for turn in _turns_of_requests(facts):
        shared = _Shared(turn.key_name) if turn.key is None else _shared(turn.key)
        if shared and turn.key_at:
            shared = shared._replace(at=turn.key_at)
        if shared and _is_common(facts, turn) and not _is_in_a_variable_of_a_page(turn):
            # One key in several handlers is one fault, which is shown where a conversation starts.
            paths = reported.setdefault((shared.words, turn.workflow and turn.workflow.at), set())
            if turn.where.at.path not in paths and not (paths and turn.is_resume):
                paths.add(turn.where.at.path)
                yield _fault(turn, shared)


def _turns_of_requests(facts: Facts) -> list[Turn]:
    """Those that start a conversation come first, and each call as it is best known."""
    turns = [each for each in facts.of(Turn) if each.situation.entry.is_request]
    spoken_on = {each.key for each in turns if _is_with_a_user(facts, each)}
    turns = [each for each in turns if each.key in spoken_on or not isinstance(each.key, Constant)]
    resolved = {each.where.at for each in turns if each.workflow}
    return sorted(
        (each for each in turns if each.workflow or each.where.at not in resolved),
        key=lambda each: (each.is_resume, each.store.kind == "unknown", order_of(each.where)),
    )


def _is_with_a_user(facts: Facts, turn: Turn) -> bool:
    """It brings something of the user's, or starts a run that goes on to ask for it."""
    workflow = workflow_of(facts, turn.workflow)
    may_ask = not turn.situation.entry.only_reads and (workflow is None or workflow.may_pause)
    return may_ask or not turn.is_a_job


def _is_in_a_variable_of_a_page(turn: Turn) -> bool:
    """Those are made anew for each run of the page."""
    is_in_a_variable = any(each.variable for each in open_parts(turn.key))
    return is_in_a_variable and turn.situation.entry.host == "streamlit"


def _is_common(facts: Facts, turn: Turn) -> bool:
    """Whether all users' turns go to one store."""
    address = {part for each in turn.address for part in open_parts(each)}
    if any(_differs_by_user(turn, each) for each in address - set(open_parts(turn.key))):
        return False
    if turn.workflow or turn.store.kind != "unknown":
        return _serves_all(turn.store)
    stores = [each.store for each in outermost_workflows(facts) if not each.is_in_a_test]
    return bool(stores) and all(map(_serves_all, stores))


def _differs_by_user(turn: Turn, part: Open) -> bool:
    """It hangs on what the caller or the host supplies, or is new for each request."""
    return part.name.startswith(f"{turn.situation.entry.host}.") or any(
        each.kind == "parameter" or (each.made and each.made.entry.is_request)
        for each in part.influences
    )


def _serves_all(store: Store) -> bool:
    if store.kind == "unknown":
        return store.lifetime == "process" and not store.flaw
    return store.kind == "durable" or (store.kind == "memory" and store.lifetime == "process")


def _shared(key: Data) -> _Shared | None:
    if isinstance(key, Constant):
        return None if key.value is None else _Shared(quoted(str(key.value)))
    if isinstance(key, OneOf):
        return _fallback(key)
    if isinstance(key, Open | Text):
        parts = [_shared_part(each) for each in open_parts(key)]
        return parts[0] if parts and all(parts) else None
    return None


def _fallback(key: OneOf) -> _Shared | None:
    origins = (origin for each in key.options for origin in made_from(each))
    # Code that makes a new id on some way has most likely dealt with the default.
    if any(map(_is_made_for_a_user, origins)):
        return None
    found = [_shared(each) for each in key.options if each != Constant("")]
    # So has code that on some way puts it together with something else, such as the user's id.
    defaults = {each.at for each in found if each and each.at}
    unshared = (each for each in key.options if _shared(each) is None)
    if any(origin.at in defaults for each in unshared for origin in influences(each)):
        return None
    first = next(filter(None, found), None)
    return first and first._replace(is_a_default=first.is_a_default or len(set(found)) > 1)


def _is_made_for_a_user(origin: Origin) -> bool:
    """For a request, or to be kept in a session."""
    return origin.made.entry.is_request if origin.made else origin.kind in _NEW_IDS


def _shared_part(part: Open) -> _Shared | None:
    if part.variable:
        return _Shared(f"that `{part.variable}` holds for the whole process")
    others = (each for each in part.influences - part.made_from if each.kind not in _DRAWS)
    if len(part.made_from) != 1 or any(others):
        return None
    (origin,) = part.made_from
    if origin.default is not None:
        default = str(origin.default.value)
        return _Shared(_AT_START_UP if default == MADE_ONCE else quoted(default), True, origin.at)
    made_in = origin.made and origin.made.entry
    if made_in and (made_in.is_script or made_in.role == "startup"):
        return _Shared(_AT_START_UP, at=origin.at)
    return None


def _fault(turn: Turn, shared: _Shared) -> Fault:
    entry, name, is_known = turn.situation.entry, turn.key_name, turn.store.kind != "unknown"
    who = "every user without one of their own" if shared.is_a_default else "every user"
    doubt = "" if is_known else ", if one store serves them all"
    related = [Related(turn.where.at, "is run on it")]
    if entry.kind == "function":
        related.append(Related(entry.at, "is called for each user"))
    story = f"{who} gets the {name} {shared.words}"
    if turn.key is None:
        story = f"one {name} keeps the messages of every user"
        made = [Related(turn.store.origin.at, "is made once")] if turn.store.origin else []
        related = [*made, *related[1:]]
    return Fault(
        f"{story}, so they share one conversation{doubt}",
        turn.where._replace(at=shared.at, callers=()) if shared.at else turn.where,
        "is the same for all users",
        tuple(related),
        culprit=shared.words if shared.at else None,
        is_guess=shared.is_a_default or not is_known,
        help=f"make a new {name} for each conversation, and keep it in the user's session",
    )


RULE = Rule(
    code="AWF806",
    name="shared-conversation",
    what="""
        A web handler or a page gives every user the same thread or session, or the same agent or
        list that keeps the messages itself.

        Its id is a constant, is made once at start-up or in a cache, or falls back to a constant
        default, which is a warning. Scripts, notebooks, tests and a workflow that has no store, or
        one for each user, are left alone. So is a thread that gets nothing from a user, such as
        that of a health check or a scheduled job, and one that each request deletes.
    """,
    why="""
        Each user sees the others' messages, and one user's answer decides another's question. It
        works as long as one developer tries it alone.
    """,
    example="""
        from fastapi import FastAPI
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_edge(START, "ask").compile(checkpointer=InMemorySaver())
        app = FastAPI()


        @app.post("/orders/{order}")
        def start(order: str):
            return graph.invoke({}, {"configurable": {"thread_id": "1"}})


        @app.post("/orders/{order}/answer")
        def answer(order: str, ok: bool):
            return graph.invoke(Command(resume=ok), {"configurable": {"thread_id": "1"}})
    """,
    instead="""
        from fastapi import FastAPI
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_edge(START, "ask").compile(checkpointer=InMemorySaver())
        app = FastAPI()


        @app.post("/orders/{order}")
        def start(order: str):
            return graph.invoke({}, {"configurable": {"thread_id": order}})


        @app.post("/orders/{order}/answer")
        def answer(order: str, ok: bool):
            return graph.invoke(Command(resume=ok), {"configurable": {"thread_id": order}})
    """,
    help="give each conversation an id of its own",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
