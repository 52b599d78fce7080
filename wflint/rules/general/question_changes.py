from collections.abc import Iterator

from wflint.facts import Facts
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.effects import adds_up, explained, parting
from wflint.rules.queries.outside_runs import replayed_askings_in_use
from wflint.rules.queries.variation import variations
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

_OUTCOMES = {
    "question": "what is used after the pause {} what the person was shown",
    "asking": "the pause may be skipped then, and its answer lost or given to another",
    "order": "an answer may go to another item than the one that was shown",
    "id": "the pause gets another id, and its answer never reaches it",
}


def check(facts: Facts) -> Iterator[Fault]:
    for asking in facts.derived(replayed_askings_in_use):
        acting = {parting(each, asking)[0].at for each in asking.before if adds_up(each)}
        for action, decides, use in variations(facts, asking):
            where, name = parting(action, asking)
            effect = action.effect
            if effect.kind != "model" and where.at in acting:  # AWF803 has the same repair.
                continue
            is_certain = decides in ("question", "id") and effect.kind in ("model", "chance")
            is_certain &= not effect.is_guess
            outcome = _OUTCOMES[decides].format("is not" if is_certain else "may not be")
            does = f"{effect.does} (going by its name)" if effect.is_guess else effect.does
            later = [Related(use.at, "uses the new result")] if use and use.kind != "kept" else []
            yield Fault(
                f"`{name}` {does} again on resume, so {outcome}",
                where,
                "may give another result each time",
                (*explained(action, where), *asking.witness.calls[-1:], *later),
                is_guess=not is_certain,
                help=asking.how_to_keep
                or f"move `{name}` to an earlier node and keep its result in the state,"
                " or make it a @task",
            )
            break


RULE = Rule(
    code="AWF804",
    name="question-changes",
    what="""
        A model call, a new id, the clock or outside data decides what a pause shows, whether it is
        reached or in which order, and is worked out again on resume.

        Values from the state, from a `@task` or from a nested graph do not count, nor does a time
        or an id that is only shown, a new id that only stands in for one from the state, or a test
        of a reply's HTTP status. The finding is an error if a model's reply or a new id is shown
        and then used, and otherwise a warning.
    """,
    why="""
        A resume runs the function again from its start. The person approves one draft and another
        is sent. If the pause is no longer reached, their answer is lost.
    """,
    example="""
        from langchain_openai import ChatOpenAI
        from langgraph.types import interrupt

        model = ChatOpenAI()


        def reply(state):
            draft = model.invoke(state["ticket"]).content
            if interrupt(draft) == "yes":
                return {"reply": draft}
    """,
    instead="""
        from langchain_openai import ChatOpenAI
        from langgraph.types import interrupt

        model = ChatOpenAI()


        def write(state):
            return {"draft": model.invoke(state["ticket"]).content}


        def reply(state):
            if interrupt(state["draft"]) == "yes":
                return {"reply": state["draft"]}
    """,
    help="work it out in an earlier node or in a @task, so that it is stored",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
