from collections.abc import Iterator, Sequence

from wfengine.shape import Node, quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault
from wflint.evaluate.values import is_same
from wflint.frameworks.agno.executors import assignments
from wflint.frameworks.agno.lowering import in_words, name_of, overlaps, stand_in
from wflint.frameworks.agno.model import SEEN_ON, Component, own_components
from wflint.rules import Rule

# Two of these may well exclude each other.
_MAY_NOT_RUN = ("Condition", "Router")


def check(vm: Interpreter) -> Iterator[Fault]:
    for parallel in own_components(vm):
        if parallel.kind == "Parallel":
            yield from _shared_names(parallel)
            yield from _shared_state(vm, parallel)


def _shared_names(parallel: Component) -> Iterator[Fault]:
    def result_keys(arm: Component) -> Sequence[Node] | None:
        if arm is parallel:
            return None
        # The steps of a sequence are listed among the results too, under their own names.
        named = [arm, *arm.parts] if arm.kind == "Steps" else [arm]
        return [
            stand_in(each, resumable=each.name)
            for each in named
            if name_of(each) and each.kind not in _MAY_NOT_RUN
        ]

    for violation in overlaps(parallel, result_keys):
        if violation.rival:
            first, second = violation.rival.origin, violation.trail[-1].origin
            message = f"two arms of a Parallel have the name {quoted(first.name)}"
            yield _fault(message, parallel, first.name, first, second, "has the name")


def _shared_state(vm: Interpreter, parallel: Component) -> Iterator[Fault]:
    def state_keys(part: Component) -> Sequence[Node] | None:
        if part.kind in _MAY_NOT_RUN:
            return ()
        if part.kind != "Step":
            return None
        return [stand_in((part, each), resumable=each.key) for each in assignments(vm, part)]

    for violation in overlaps(parallel, state_keys):
        if violation.rival:
            (first, earlier), (second, later) = violation.rival.origin, violation.trail[-1].origin
            if not is_same(earlier.value, later.value):
                message = f"two arms of a Parallel assign the state key {quoted(later.key)}"
                yield _fault(message, parallel, later.key, first, second, "assigns it")


def _fault(
    message: str, parallel: Component, key: str, first: Component, second: Component, does: str
) -> Fault:
    related = tuple((each.place.at, f"{in_words(each)} {does}") for each in (first, second))
    return Fault(RULE.code, message, parallel.place, "keeps only one", related, culprit=key)


RULE = Rule(
    code="AWF604",
    name="arms-share-key",
    what="""
        Two arms of an Agno `Parallel` share a name, or assign one key of the session state.

        Arms that assign the same constant, read the key first or run under a condition are not
        reported.
    """,
    why="""
        An arm's name is the key of its result, so `get_step_content` shows one arm and loses the
        other. The arms also share one session state, where whichever finishes last wins.
    """,
    example="""
        from agno.workflow import Parallel, Step

        from checks import check_price, check_stock

        price = Step(name="check", executor=check_price)
        checks = Parallel(price, Step(name="check", executor=check_stock))
    """,
    instead="""
        from agno.workflow import Parallel, Step

        from checks import check_price, check_stock

        price = Step(name="price", executor=check_price)
        checks = Parallel(price, Step(name="stock", executor=check_stock))
    """,
    help="give each arm a name and state keys of its own",
    seen_on=SEEN_ON,
    legacy=check,
)
