from collections.abc import Hashable, Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.compositions import Part, Question, Write
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.compositions import Claim, clashes, compositions, name_of
from wflint.rules.queries.versions import ADK


def check(facts: Facts) -> Iterator[Fault]:
    messages: dict[Hashable, str] = {}  # A factory may make several clashes in one place.
    for whole in compositions(facts, "adk"):
        for claim, rival, construct, _ in clashes(whole, whole.parts[0], _claims):
            parts, made, at = "arms" if rival else "items", construct.where, _at(claim)
            pause = claim.detail.pause if isinstance(claim.detail, Question) else None
            harm = "one answer goes to all" if pause else "only the last result is kept"
            message = f"overlapping {parts} share the {claim.key}, so {harm}"
            related = [Related(construct.overlap_at or made.at, f"runs its {parts} at once")]
            if rival:
                related.append(Related(_at(rival), f"{name_of(rival.part)} uses it too"))
            yield Fault(
                messages.setdefault((at, made.origin, made.condition), message),
                # The file that makes the overlap is at fault, wherever the key is written.
                made._replace(at=at, callers=()).through(made),
                label=f"{name_of(claim.part)} uses it here",
                related=(*related, *(pause.calls[1:-1] if pause else ())),
                notes=(pause.note,) if pause else (),
                culprit=made.at,
            )


def _claims(part: Part) -> Iterator[Claim[Question | Write]]:
    for write in part.writes:
        yield Claim(f"output_key {quoted(write.key)}", part, write)
    for question in part.questions:
        if question.id:
            yield Claim(f"interrupt_id {quoted(question.id)}", part, question)


def _at(claim: Claim[Question | Write]) -> Location:
    return claim.detail.pause.at if isinstance(claim.detail, Question) else claim.detail.at


RULE = Rule(
    code="AWF702",
    name="arms-share-key",
    what="""
        Arms or items that run at once share an `output_key` or an `interrupt_id`.

        They overlap in a `ParallelAgent`, in a fan-out of a `Workflow`, under
        `parallel_worker=True`, or as calls of `run_node` that are gathered. Using one key again
        in sequence is fine.
    """,
    why="""
        All arms write one session state, so the last to finish overwrites the others. An answer
        is matched by its `interrupt_id`, so approving one item approves all that share it.
    """,
    example="""
        from google.adk.agents import LlmAgent, ParallelAgent

        price = LlmAgent(name="price", output_key="finding")
        stock = LlmAgent(name="stock", output_key="finding")
        root_agent = ParallelAgent(name="checks", sub_agents=[price, stock])
    """,
    instead="""
        from google.adk.agents import LlmAgent, ParallelAgent

        price = LlmAgent(name="price", output_key="price_finding")
        stock = LlmAgent(name="stock", output_key="stock_finding")
        root_agent = ParallelAgent(name="checks", sub_agents=[price, stock])
    """,
    help="give each arm a key of its own, or build the key from the item",
    seen_on=ADK,
    check=check,
)
