from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.compositions import Composition, Part, Write
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.compositions import Claim, clashes, in_words, own_parts
from wflint.rules.queries.versions import AGNO


def check(facts: Facts) -> Iterator[Fault]:
    for whole, part in own_parts(facts, "agno"):
        if part.kind == "parallel":
            yield from _shared_names(whole, part)
            yield from _shared_state(whole, part)


def _shared_names(whole: Composition, parallel: Part) -> Iterator[Fault]:
    def names(arm: Part) -> Iterator[Claim[None]]:
        # The steps of a sequence are listed among the results too, under their own names.
        for each in (arm, *whole.children_of(arm)) if arm.kind == "sequence" else (arm,):
            # Two choices may well exclude each other.
            if each.name and each.kind != "choice" and each is not parallel:
                yield Claim(each.name, each, None)

    for claim, rival, *_ in clashes(whole, parallel, names, enters=lambda part: part is parallel):
        if rival:
            name = claim.part.name
            message = f"two arms of a Parallel have the name {quoted(name)}"
            yield _fault(message, parallel, name, (rival.part, claim.part), "has the name")


def _shared_state(whole: Composition, parallel: Part) -> Iterator[Fault]:
    def writes(part: Part) -> list[Claim[Write]]:
        return [Claim(each.key, part, each) for each in part.writes if not each.builds_on_earlier]

    found = clashes(whole, parallel, writes, lambda part: part.kind not in ("choice", "step"))
    for claim, rival, construct, _ in found:
        if construct is parallel and rival and rival.detail.value != claim.detail.value:
            key = claim.detail.key
            message = f"two arms of a Parallel assign the state key {quoted(key)}"
            yield _fault(message, parallel, key, (rival.part, claim.part), "assigns it")


def _fault(message: str, parallel: Part, key: str, arms: tuple[Part, Part], does: str) -> Fault:
    related = tuple(Related(each.where.at, f"{in_words(each)} {does}") for each in arms)
    return Fault(message, parallel.where, "keeps only one", related, culprit=key)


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
    seen_on=AGNO,
    check=check,
)
