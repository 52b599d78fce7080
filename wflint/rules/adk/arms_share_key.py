import itertools
from collections import Counter
from collections.abc import Hashable, Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.compositions import Composition, Part, Question, Read, Write
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.compositions import (
    Claim,
    clashes,
    compositions,
    forks_of,
    name_of,
    within,
)
from wflint.rules.queries.versions import ADK


def check(facts: Facts) -> Iterator[Fault]:
    yield from _shared_keys(facts)
    yield from _keys_read_too_early(facts)
    for whole in compositions(facts, "adk"):
        yield from _shared_names(whole)


def _shared_keys(facts: Facts) -> Iterator[Fault]:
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


def _keys_read_too_early(facts: Facts) -> Iterator[Fault]:
    """Another file may put the arms in a loop, or after another writer, so all of them count."""
    wholes = list(compositions(facts, "adk"))
    parts = [(whole, part) for whole in wholes for part in whole.parts]
    writes = {(each.key, each.at) for _, part in parts for each in part.writes}
    writers = Counter(key for key, _ in writes)
    looped = {x.where.at for whole, part in parts if part.repeats for x in within(whole, part)}
    for whole, construct in parts:
        for arms in forks_of(whole, construct):
            for readers, others in itertools.permutations(arms, 2):
                written = {each.key: (part, each) for part in others for each in part.writes}
                for reader, read in ((part, each) for part in readers for each in part.reads):
                    is_meant = not read.is_required and construct.where.at in looped
                    if read.key in written and writers[read.key] == 1 and not is_meant:
                        yield _too_early(construct, reader, read, *written[read.key])


def _too_early(construct: Part, reader: Part, read: Read, writer: Part, write: Write) -> Fault:
    made, harm = construct.where, "raises KeyError" if read.is_required else "may find nothing"
    return Fault(
        f"{name_of(reader)} reads the output_key {quoted(read.key)} of an arm that runs beside it,"
        f" so it {harm}, unless an earlier turn has left a value",
        made._replace(at=read.at, callers=()).through(made),
        "does not wait for the other arm",
        (
            Related(write.at, f"{name_of(writer)} writes it"),
            Related(construct.overlap_at or made.at, "runs its arms at once"),
        ),
        culprit=(made.at, read.key),
        is_guess=not read.is_required,
        help=f"run {name_of(reader)} after {name_of(writer)}",
    )


def _shared_names(whole: Composition) -> Iterator[Fault]:
    """ADK finds an agent by its name, from the top. A `Workflow` refuses two of one name itself."""
    for holder in whole.parts:
        if holder.kind in ("graph", "foreach") or holder.class_name == "node":
            continue
        children = whole.children_of(holder)
        first = {holder.name: (holder, -1)}
        for position, child in enumerate(children):
            for part in _agents_in(whole, child):
                rival, arm = first.setdefault(part.name, (part, position))
                if arm != position and (harm := _harm(whole, holder, rival, part, children)):
                    made = holder.where
                    yield Fault(
                        f"two agents have the name {name_of(part)}, so {harm}",
                        made._replace(at=part.named_at or part.where.at, callers=()).through(made),
                        "has the name too",
                        (Related(rival.named_at or rival.where.at, "is found first"),),
                        culprit=made.at,
                        help="give each agent a name of its own",
                    )


def _agents_in(whole: Composition, root: Part) -> list[Part]:
    parts = within(whole, root)
    graphs = (each for each in parts if each.kind in ("graph", "foreach"))
    nodes = {id(each) for each in within(whole, *graphs)}
    return [each for each in parts if each.name and each.kind != "step" and id(each) not in nodes]


def _harm(whole: Composition, holder: Part, first: Part, second: Part, children: list[Part]) -> str:
    asking = (first, second) if holder.kind == "parallel" and first is not holder else (second,)
    if any(each.questions for each in within(whole, *asking)):
        return "an answer goes to the wrong one"
    if first in children and second in children and holder.kind == "parallel":
        return "they share one branch of the conversation"
    if first in children and second in children and holder.kind == "agent":
        return "no transfer reaches the second"
    return ""


RULE = Rule(
    code="AWF702",
    name="arms-share-key",
    what="""
        Arms or items that run at once share an `output_key` or an `interrupt_id`, an arm's
        instruction reads a key that only its sibling writes, or two agents share a name.

        They overlap in a `ParallelAgent`, in a fan-out of a `Workflow`, under
        `parallel_worker=True`, or as calls of `run_node` that are gathered. Using one key again
        in sequence is fine. A key that is read as `{key?}`, or by a function, gives a warning. A
        shared name is reported for arms, for the sub-agents of an `LlmAgent`, and where an agent
        that can pause is not the first of its name.
    """,
    why="""
        All arms write one session state, so the last to finish overwrites the others. An answer
        is matched by its `interrupt_id`, so approving one item approves all that share it. An
        instruction is filled in as its agent starts, before a sibling has written anything. ADK
        finds the agent that an answer or a transfer is for by its name.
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
