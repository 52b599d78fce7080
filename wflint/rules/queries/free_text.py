"""Whether an answer is seen to be whatever a person chooses to send."""

import re

from wflint.facts import Facts
from wflint.facts.runs import Resume
from wflint.facts.values import Open, influences
from wflint.findings import Location
from wflint.rules.queries.answers import approves, refuses

_TIDIED = r"(\.(casefold|lower|strip|upper)\(\))*"
# What `input()` gives has no name of its own.
_AT_A_PROMPT = re.compile(rf"((click|rich|typer)\.[\w.]*\(\))?{_TIDIED}")
_IN_A_FORM = re.compile(r"(flask|quart)\.request\..*|streamlit\..*\btext_(area|input)\(\).*")


def is_free_text(facts: Facts, text: Open) -> bool:
    """It comes straight from a prompt or a request, and nothing on its way limits it."""
    if _IN_A_FORM.fullmatch(text.name):
        return True
    origins = {text.part_of} if text.part_of else set()
    if not origins and _AT_A_PROMPT.fullmatch(text.name):
        origins = set(text.influences)
    free = {each.at for each in origins if each.is_free}
    return bool(free) and free.isdisjoint(facts.derived(_checked))


def _checked(facts: Facts) -> set[Location]:
    """The texts that code holds against a pattern, or against the words for an answer."""
    found = set[Location]()
    for resume in facts.of(Resume):
        for origin, use in resume.checks:
            words = use.constants
            if not words or any(map(approves, words)) or (words[1:] and any(map(refuses, words))):
                # A loop that asks again is run only once, so its own prompt is not seen checked.
                prompts = (each for each in influences(resume.value) if each.kind == origin.kind)
                found.update(
                    each.at for each in prompts if origin.kind == "typed" or each == origin
                )
    return found
