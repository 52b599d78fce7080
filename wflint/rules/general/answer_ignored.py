import itertools
import re
from collections.abc import Collection, Hashable, Iterator

from wfengine.shape import quoted
from wflint.effects import effect_of
from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.runs import Run
from wflint.facts.values import Constant, Data, Mapping, Use
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.answers import (
    Sent,
    approves,
    asks_for_a_decision,
    may_hold_a_verdict,
    own_askings,
    refuses,
    sent_to,
    verdicts,
    words_of,
)
from wflint.rules.queries.sequels import what_follows
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

_ONLY_WAITS = re.compile(
    r"\b(log|sign)(ged|ed)?[ _-]?in\b|auth(?!ori[sz]e th)|captcha|connect|\b(press|click) "
    r"|\b(when|once) (you|done|ready|it)|\bwait(ing)? (for|until)(?! .*(approv|review|confirm))"
)
_QUESTION_MARK = re.compile(r"\?(?!\w)")


def check(facts: Facts) -> Iterator[Fault]:
    yield from _answers_unread(facts)
    yield from _verdicts_unread(facts)


def _answers_unread(facts: Facts) -> Iterator[Fault]:
    askings = own_askings(facts)
    # One round of a loop, or one file's view of a node, may show a use that another does not.
    read = {(each.where.at, each.where.callers[1:]) for each in askings if _is_read(each)}
    for asking in askings:
        if (asking.where.at, asking.where.callers[1:]) in read or _only_waits(asking):
            continue
        sent = sent_to(facts, asking)
        if sent and all(each.is_sure and _only_goes_on(each.value) for each in sent):
            continue  # Whoever sends it has made the decision.
        refusals = [
            each
            for each in sent
            if any(verdict.kind == "refusal" for verdict in verdicts(each.value))
        ]
        is_certain = any(each.is_sure and not each.rivals for each in refusals)
        words = words_of(asking.question)
        may_refuse = any(not isinstance(each.value, Constant) and not each.rivals for each in sent)
        if asking.accepts:  # Not every form is there to decide something.
            may_refuse = bool(refusals)
        is_a_question = asks_for_a_decision(asking) or _QUESTION_MARK.search(words) or may_refuse
        if not is_certain and (_ONLY_WAITS.search(words) or not is_a_question):
            continue
        # The decision may come with an update of the state instead.
        is_updated = any(not each.is_alone for each in sent) or facts.derived(_updates_state)
        for name, acting in what_follows(facts, asking, is_updated=is_updated):
            doubt = "" if is_certain else ", if this asks for a decision"
            yield Fault(
                f"nothing reads the answer, so {name} runs even after a refusal{doubt}",
                asking.where,
                "its answer is dropped",
                (
                    acting,
                    *(Related(each.where.at, "sends a refusal") for each in refusals[:1]),
                ),
                is_guess=not is_certain,
                help=f"keep the answer, and let {name} run only if it approves",
            )
            break


def _only_goes_on(answer: Data) -> bool:
    if isinstance(answer, Mapping):
        return not answer.others and all(_only_goes_on(value) for _, value in answer.entries)
    return isinstance(answer, Constant) and approves(answer.value)


def _verdicts_unread(facts: Facts) -> Iterator[Fault]:
    """The code takes other entries from the answer, but not the one that says yes or no."""
    for asking in own_askings(facts):
        keys = _keys_in_use(asking)
        is_tested = any(use.kind == "compared" for use in asking.uses)
        if not keys or None in keys or is_tested or any(map(may_hold_a_verdict, keys)):
            continue
        for sent in sent_to(facts, asking):
            key = _unread_verdict(sent, keys)
            following = what_follows(facts, asking, is_updated=True) if key else ()
            for name, acting in itertools.islice(following, 1):
                yield Fault(
                    f"nothing reads {quoted(str(key))} of the answer, so {name} seems to run even "
                    "after a refusal",
                    asking.where,
                    "only other parts of its answer are read",
                    (acting, Related(sent.where.at, "may send a refusal")),
                    is_guess=True,
                    help=f"let {name} run only if {quoted(str(key))} approves",
                )


def _unread_verdict(sent: Sent, read: Collection[Hashable]) -> Hashable:
    if not (sent.is_sure and sent.is_alone and isinstance(sent.value, Mapping)) or sent.rivals:
        return None
    if not sent.value.optional.union(dict(sent.value.entries)).issuperset(read):  # Such as `items`.
        return None
    refusals = (each.steps[0] for each in verdicts(sent.value) if each.kind == "refusal")
    return next((key for key in refusals if key not in read), None)


def _is_read(asking: Asking) -> bool:
    return any(map(_counts, (*asking.uses, *asking.kept_uses)))


def _counts(use: Use) -> bool:
    """To take an entry out of an answer, or to log it, is no use of it yet."""
    match use.kind:
        case "read":
            return not isinstance(use.detail, str)
        case "limited":
            return not (isinstance(use.detail, tuple) and any(map(refuses, use.detail)))
        case "passed":
            return not _is_a_log(use.detail)
    return use.kind not in ("defaulted", "shown")


def _keys_in_use(asking: Asking) -> set[Hashable]:
    """None stands for the whole answer."""
    uses = (*asking.uses, *asking.kept_uses)
    counted = [use for use in uses if _counts(use)]
    # What is only computed from the answer may be from any entry that was taken out.
    is_traced = all(use.steps is not None for use in counted)
    parts = (use.steps for use in (counted if is_traced else uses) if use.steps is not None)
    return {steps[0] if steps else None for steps in parts}


def _is_a_log(name: object) -> bool:
    return isinstance(name, str) and effect_of(name).kind == "log"


def _only_waits(asking: Asking) -> bool:
    """It is asked while something outside is not yet so, and that is looked at again on resume."""
    is_polled = any(each.kind in ("fetch", "read", "memory") for each in asking.conditions)
    return is_polled and not asks_for_a_decision(asking)


def _updates_state(facts: Facts) -> bool:
    return any(run.verb == "update" for run in facts.of(Run))


RULE = Rule(
    code="AWF801",
    name="answer-ignored",
    what="""
        Nothing reads the answer to a pause, and an [effect](../effects.md) follows: in the same
        function, in the next nodes, or after the subgraph or the `@task` that asks. To log an
        answer, or only to parse it into a model, is not to read it. On wfengine, the function step
        after a `Questionnaire` acts without reading its yes or no, and no other step looks that up.

        A pause that only waits, as for a login, does not count, nor does an answer that is stored
        or returned, or one that is only ever `True`. The finding is an error if the project is
        seen to send a refusal to this pause, and otherwise a warning. It is a warning too if the
        code reads other entries of the answer, but not the one in which the project sends its yes
        or no.
    """,
    why="""
        A pause does not refuse anything by itself. Whatever the person answers, the run goes on
        from there, so a no has the same result as a yes.
    """,
    example="""
        import stripe
        from langgraph.types import interrupt


        def refund(state):
            interrupt("Approve this refund?")
            stripe.Refund.create(charge=state["charge"])
    """,
    instead="""
        import stripe
        from langgraph.types import interrupt


        def refund(state):
            if interrupt("Approve this refund?") == "yes":
                stripe.Refund.create(charge=state["charge"])
    """,
    help="keep the answer, and act only if it approves",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
