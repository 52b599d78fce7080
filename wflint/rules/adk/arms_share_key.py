import functools
from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault
from wflint.frameworks.adk.model import SEEN_ON, Unit, reached_from
from wflint.frameworks.adk.overlap import Claim, clashes
from wflint.frameworks.adk.requests import own_requests
from wflint.rules import Rule
from wflint.source.file import Site


def check(vm: Interpreter) -> Iterator[Fault]:
    messages: dict[Site, str] = {}  # A factory may make several clashes in one place.
    for claim, rival, construct, _ in clashes(vm, functools.partial(_claims, vm)):
        parts = "arms" if rival else "items"
        harm = "one answer goes to all" if claim.pause else "only the last result is kept"
        message = f"overlapping {parts} share the {claim.key}, so {harm}"
        related = [(construct.site_of("parallel_worker"), f"runs its {parts} at once")]
        if rival:
            related.append((rival.place.at, f"{quoted(rival.unit.name)} uses it too"))
        # The file that makes the overlap is at fault, wherever the key is written.
        place = reached_from(construct.place, claim.place._replace(callers=()))
        yield Fault(
            RULE.code,
            messages.setdefault(place.at, message),
            place,
            label=f"{quoted(claim.unit.name)} uses it here",
            related=(*related, *(claim.pause.witness()[1:-1] if claim.pause else ())),
            notes=(claim.pause.chain(),) if claim.pause else (),
            culprit=construct.place.at,
        )


def _claims(vm: Interpreter, unit: Unit) -> Iterator[Claim]:
    key = unit.options.get("output_key")
    if unit.kind == "agent" and isinstance(key, str) and key:
        place = unit.place._replace(at=unit.site_of("output_key"))
        yield Claim(f"output_key {quoted(key)}", place, unit)
    for place, pause, interrupt_id in own_requests(vm, unit):
        if isinstance(interrupt_id, str) and interrupt_id:
            yield Claim(f"interrupt_id {quoted(interrupt_id)}", place, unit, pause)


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
    seen_on=SEEN_ON,
    legacy=check,
)
