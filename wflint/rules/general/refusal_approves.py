from collections.abc import Hashable, Iterator, Sequence

from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.values import Constant, Mapping, Use
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.answers import (
    Sent,
    Verdict,
    approves,
    asks_for_a_decision,
    hosts_of,
    invites_free_text,
    is_a_flag,
    is_told_apart_unseen,
    own_askings,
    refusal_offered,
    refuses,
    sent_to,
    uses_of,
    verdicts,
)
from wflint.rules.queries.breakpoints import decisive_updates
from wflint.rules.queries.effects import effects_of
from wflint.rules.queries.free_text import is_free_text, may_be_a_no
from wflint.rules.queries.readings import is_inert, read_part, read_refusal
from wflint.rules.queries.remarks import refusals_without_a_remark
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import schedule_of

_HOLD_A_YES = ("deny", "not approved", "not ok", "do not confirm", "do not accept")


def check(facts: Facts) -> Iterator[Fault]:
    for asking in own_askings(facts):
        faults = (
            _fault(facts, asking, sent, verdict)
            for sent in sent_to(facts, asking)
            if not _is_understood(facts, asking, sent)
            for verdict in verdicts(sent.value)
        )
        found = [each for each in faults if each]
        if found:
            yield min(found, key=lambda each: each.is_guess)
    yield from _at_breakpoints(facts)
    yield from refusals_without_a_remark(facts)


def _at_breakpoints(facts: Facts) -> Iterator[Fault]:
    """The refusal is written to the state, and the run goes on from a breakpoint."""
    for update, all_uses, nearest in facts.derived(decisive_updates):
        for verdict in verdicts(update.input) if update.input else ():
            uses = [each for each in all_uses if (each.steps or ())[:1] in (verdict.steps, ())]
            is_only_tested = all(each.kind in ("compared", "read", "truth") for each in uses)
            if verdict.kind != "refusal" or not is_only_tested:
                continue
            test = read_part(verdict.value, uses, 1).passes
            if test and test.at in nearest and test.constants != (None,):
                story, label = _story(test, verdict)
                yield Fault(
                    f"{story} takes the approving way",
                    update.where._replace(at=test.at),
                    label,
                    (Related(update.where.at, "writes the refusal"),),
                )


def _is_understood(facts: Facts, asking: Asking, sent: Sent) -> bool:
    """One answer may say no in two of its entries, and the code need read only one."""
    refusals = (each for each in verdicts(sent.value) if each.kind == "refusal" and each.steps)
    return isinstance(sent.value, Mapping) and any(
        read_refusal(each, uses_of(facts, asking)).is_understood
        and isinstance(sent.value.get(each.steps[0]), Constant)
        for each in refusals
    )


def _fault(facts: Facts, asking: Asking, sent: Sent, verdict: Verdict) -> Fault | None:
    uses = uses_of(facts, asking)
    is_typed = verdict.kind != "refusal"
    if is_typed:
        if (refusal := _typed_refusal(asking, verdict, uses)) is None:
            return None
        verdict = verdict._replace(value=refusal)
    test = None if _is_passed_on_in_words(asking) else read_refusal(verdict, uses).passes
    if test is None or not _decides(facts, asking, test, verdict):
        return None
    if test.kind == "truth" and is_told_apart_unseen(facts, asking):
        return None
    if is_typed and _is_tested_for_being_blank(asking, verdict, test):
        return None
    is_for_approval = asks_for_a_decision(asking) or refusal_offered(asking)
    rivals = [read_refusal(verdict, uses_of(facts, each)) for each in sent.rivals]
    # Among several pauses, one is meant for a refusal only if it asks for a decision or acts.
    may_be_meant = effects_of(asking.after) or _is_routed(facts, asking)
    if not is_for_approval and any(e.is_understood or is_typed or not may_be_meant for e in rivals):
        return None
    if is_typed and any(_is_checked_on_its_way(uses_of(facts, e), test) for e in sent.rivals):
        return None
    # Whatever is in it, a dict is true.
    is_typed &= not (verdict.steps and test.kind == "truth" and test.steps == ())
    if is_typed and not (asking.accepts or _can_be_sent(facts, asking, verdict, test)):
        return None
    is_guess = is_typed or not sent.is_alone or any(not each.passes for each in rivals)
    story, label = _story(test, verdict)
    doubt = ", if a person sends it" if is_typed else ", if it is meant for this pause"
    doubt = doubt if is_typed or sent.is_alone else ", unless what is sent with it prevents that"
    sends = "sends whatever is typed" if is_typed else "sends the refusal"
    return Fault(
        f"{story} takes the approving way{doubt if is_guess else ''}",
        asking.where._replace(at=test.at),
        label,
        (Related(sent.where.at, sends), *asking.witness.calls[-1:]),
        is_guess=is_guess,
        help="send the answer as it is, not as JSON text, and go on only for an explicit approval"
        if verdict.is_encoded
        else f"go on only for an explicit approval, as in `{_repair(verdict)}`",
    )


def _can_be_sent(facts: Facts, asking: Asking, verdict: Verdict, test: Use) -> bool:
    if verdict.text is None:
        return False
    is_offered = test.kind == "truth" and verdict.kind == "text" and refusal_offered(asking)
    return is_free_text(facts, verdict.text) or bool(
        is_offered and may_be_a_no(facts, verdict.text)
    )


def _is_passed_on_in_words(asking: Asking) -> bool:
    """Whoever gets the text, such as a model, can tell a refusal in it."""
    handed = (each for each in asking.uses if each.kind == "passed" and not is_inert(each, ""))
    kept = () if effects_of(asking.after) else asking.kept_uses
    return any(each.steps == ("__str__", "()") for each in (*handed, *kept))


def _is_checked_on_its_way(uses: Sequence[Use], test: Use) -> bool:
    """Another answer that comes to this test is held against a yes, as if to ask again."""
    is_checked = any(approves(word) for each in uses for word in each.constants)
    return is_checked and any(each.at == test.at for each in uses)


def _is_tested_for_being_blank(asking: Asking, verdict: Verdict, test: Use) -> bool:
    """Text that is trimmed and then kept is what the person has to say, and no yes or no."""
    is_trimmed = test.kind == "truth" and "strip" in (test.steps or ())
    return (
        is_trimmed
        and _is_kept(asking, verdict._replace(steps=test.steps or ()))
        and not refusal_offered(asking)
    )


def _story(test: Use, verdict: Verdict) -> tuple[str, str]:
    """The start of the message, and the label."""
    shown = _written(verdict)
    if test.kind == "truth":
        story, label = f"the refusal {shown} is true here, so it", "any answer but a blank passes"
    elif test.kind == "sought":
        story = f"{_literal(test.detail)} is in the refusal {shown}, so it"
        label = "only asks whether it is there"
    elif test.kind == "overruled":
        story = f"`or {_literal(test.detail)}` makes this true for the refusal {shown}, so it"
        label = "is true for every answer"
    elif test.kind == "defaulted":
        story = f"the refusal {shown} has no {_literal((test.steps or ())[-1])}, so it"
        label = f"is {_literal(test.detail)} by default"
    else:
        words = " or ".join(map(_literal, test.constants))
        story, label = f"only {words} is taken as a refusal, so {shown}", "does not catch it"
    return story, label


def _typed_refusal(asking: Asking, verdict: Verdict, uses: Sequence[Use]) -> str | None:
    """A word that a person may send to refuse, where source does not limit what is sent."""
    offered = refusal_offered(asking)
    listed = {str(word).lower() for each in uses for word in each.constants}
    depth = len(verdict.steps)
    is_unread = depth and not any((each.steps or ())[:depth] == verdict.steps for each in uses)
    is_a_yes_or_no = asks_for_a_decision(asking) or (
        effects_of(asking.after) and not invites_free_text(asking) and not _is_kept(asking, verdict)
    )
    # An entry such as "approved" is most likely a bool, unless it is seen to be text.
    if verdict.kind != "text" and depth and is_a_flag(verdict.steps[-1]) and not is_unread:
        return None
    if not (offered or is_unread or (verdict.kind == "text" and is_a_yes_or_no)):
        return None
    sought = [str(each.detail) for each in uses if each.kind == "sought" and approves(each.detail)]
    holding = (each for each in _HOLD_A_YES if any(word in each for word in sought))
    words = (*holding, offered, "no", "reject", "deny")
    return next((each for each in words if each and each not in listed), None)


def _is_kept(asking: Asking, verdict: Verdict) -> bool:
    """The verdict, or something that holds it, outlasts the function."""
    kept = (use.steps for use in asking.kept_uses)
    return any(steps == verdict.steps[: len(steps)] for steps in kept if steps is not None)


def _decides(facts: Facts, asking: Asking, test: Use, verdict: Verdict) -> bool:
    """An answer that is kept may be tested only for being there, and be read elsewhere."""
    is_a_search = test.kind == "sought" and len(test.steps or ()) > len(verdict.steps)
    is_about_words = is_a_search or any(map(refuses, test.constants))
    if is_about_words or test.kind in ("defaulted", "overruled") or not _is_kept(asking, verdict):
        return True
    if test.kind != "truth" or (asking.situation.loops and not asks_for_a_decision(asking)):
        return False
    is_in_this_node = any(each.at == test.at for each in asking.uses)
    return _is_routed(facts, asking) or bool(effects_of(asking.after)) or not is_in_this_node


def _is_routed(facts: Facts, asking: Asking) -> bool:
    return any(
        len(set(schedule_of(facts, graph).routes.get(node.name, ()))) > 1
        for graph, node in hosts_of(facts, asking)
    )


def _literal(value: Hashable) -> str:
    if not isinstance(value, str):
        return str(value)
    return repr(value) if '"' in value else f'"{value}"'


def _written(verdict: Verdict) -> str:
    text = _literal(verdict.value)
    for key in reversed(verdict.steps):
        text = f"[{text}]" if isinstance(key, int) else f"{{{_literal(key)}: {text}}}"
    return f"`{text}`"


def _repair(verdict: Verdict) -> str:
    part = "answer" + "".join(f"[{_literal(key)}]" for key in verdict.steps)
    if verdict.value is False:
        return f"{part} is True"
    return f'{part} == "{"yes" if str(verdict.value).lower() in ("n", "no") else "approve"}"'


RULE = Rule(
    code="AWF802",
    name="refusal-approves",
    what="""
        An answer that the project sends as a refusal takes the approving way.

        The answer is followed from where it is sent, or written to the state at a breakpoint, to
        the tests of it. It is a fault if those tests:

        - only ask whether it is true, and the refusal is `"no"`, `{"approved": False}` or an
          item of a list, as under `all(answers)`;
        - catch one word for no, by comparing or with `startswith`, and another is sent;
        - are true for every answer, as `answer == "yes" or "y"` is;
        - look for `"approve"` in `"not approved"`, or ask only whether `"approved"` is there;
        - read an entry that is not sent, with a default that approves;
        - go by whether there is feedback, which a client may leave out. This is a warning.

        A bool, and free text that is only tested for being empty, do not count. Where a person
        types the answer to a question that asks for approval, the finding is a warning. It needs a
        text that comes straight from a prompt or a request, and that is not limited to words which
        the code tells apart.
    """,
    why="""
        Every text and every dict that is not empty is true. The person says no, and the action
        runs.
    """,
    example="""
        from langgraph.types import Command, interrupt
        from shop import payments


        def review(state):
            if interrupt("Refund?"):
                payments.refund(state["order"])


        def decline(graph, config):
            return graph.invoke(Command(resume={"approved": False}), config)
    """,
    instead="""
        from langgraph.types import Command, interrupt
        from shop import payments


        def review(state):
            if interrupt("Refund?")["approved"]:
                payments.refund(state["order"])


        def decline(graph, config):
            return graph.invoke(Command(resume={"approved": False}), config)
    """,
    help="go on only for an explicit approval",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
