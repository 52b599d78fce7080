import itertools
from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.conversations import TurnsAtOnce, Writer
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import ADK, AGNO, OPENAI_AGENTS, PYDANTIC_AI, STRANDS, older_than


def check(facts: Facts) -> Iterator[Fault]:
    reported = set()
    for overlap in sorted(facts.of(TurnsAtOnce), key=lambda each: not each.is_sure):
        pairs = (
            (first, second)
            for one, other in itertools.combinations(overlap.arms, 2)
            for first, second in itertools.product(one, other)
            if _collide(first, second)
        )
        for first, second in itertools.islice(pairs, 1):
            if second.made_at not in reported:
                reported.add(second.made_at)
                yield _fault(facts, overlap, first, second)


def _collide(first: Writer, second: Writer) -> bool:
    """Under separate conditions, as when each picks an agent by name, they may never meet."""
    some, others = first.situation.branches, second.situation.branches
    are_both_made = (some <= others or others <= some) and not first.situation.entry.is_test
    return are_both_made and first.conversation == second.conversation


def _fault(facts: Facts, overlap: TurnsAtOnce, first: Writer, second: Writer) -> Fault:
    noun = second.noun
    is_too_old = second.refuses_since and older_than(facts, second.where, second.refuses_since)
    raises = second.refuses_overlap and not is_too_old
    outcome = "the later one raises" if raises else "their messages get mixed"
    if overlap.is_sure:
        story = f"calls that run at once share one {noun}"
        related = [Related(overlap.where.at, "runs them at once")]
    else:
        story, related = f"a task that may still be running uses the same {noun}", []
    where = second.where
    if first.made_at != second.made_at:
        where = where._replace(at=second.made_at)
        related.append(Related(first.made_at, f"names the same {noun}"))
    elif first.where.at != second.where.at:
        related.append(Related(first.where.at, "is the other call"))
    return Fault(
        f"{story}, so {outcome}",
        where,
        f"the {noun} is in use",
        tuple(related),
        is_guess=not overlap.is_sure,
        help=f"give each call its own {noun}, or make the calls one after another",
    )


RULE = Rule(
    code="AWF810",
    name="conversation-overlaps",
    what="""
        Calls that run at once share an agent that holds its own messages, or one session.

        Calls under a lock, and sessions or agents with distinct ids, are left alone. A call beside
        a task that nothing has waited for is a warning. On LangGraph this fault is AWF506.
    """,
    why="""
        Each call reads the history before the other has written to it. The stored conversation
        mixes both or loses one. A Strands agent raises `ConcurrencyException`, and a store of
        pydantic-ai's raises `ConversationConflict`.
    """,
    example="""
        import asyncio

        from strands import Agent


        async def check():
            agent = Agent()
            await asyncio.gather(agent.invoke_async("price?"), agent.invoke_async("stock?"))
    """,
    instead="""
        import asyncio

        from strands import Agent


        async def check():
            await asyncio.gather(Agent().invoke_async("price?"), Agent().invoke_async("stock?"))
    """,
    help="give each call its own agent or session, or make the calls one after another",
    seen_on=f"{AGNO}, {ADK}, {PYDANTIC_AI}, {OPENAI_AGENTS} and {STRANDS}",
    check=check,
    blames_caller=False,
)
