"""Whether an answer is seen to be whatever a person chooses to send."""

import re

from wflint.facts import Facts
from wflint.facts.runs import Resume
from wflint.facts.values import Open, Origin, Use, influences
from wflint.findings import Location
from wflint.rules.queries.answers import approves, refuses

_TIDIED = r"(\.(casefold|lower|strip|upper)\(\))*"
# What `input()` gives has no name of its own.
_AT_A_PROMPT = re.compile(rf"((click|rich|typer)\.[\w.]*\(\))?{_TIDIED}")
_IN_A_FORM = re.compile(r"(flask|quart)\.request\..*|streamlit\..*\btext_(area|input)\(\).*")


def is_free_text(facts: Facts, text: Open) -> bool:
    """It comes straight from a prompt or a request, and nothing on its way limits it."""
    free = {each.at for each in _origins(text) if each.is_free}
    limited = (at for at, use in facts.derived(_checks) if _limits(use))
    return bool(_IN_A_FORM.fullmatch(text.name)) or (bool(free) and free.isdisjoint(limited))


def may_be_a_no(facts: Facts, text: Open) -> bool:
    """If a person is offered a word for no, a limit on their text is taken to allow that word."""
    places = {each.at for each in _origins(text) if each.kind in ("parameter", "typed")}
    checks = (use.constants for at, use in facts.derived(_checks) if at in places)
    is_only_a_yes = (any(map(approves, each)) and not any(map(refuses, each)) for each in checks)
    return bool(places) and not any(is_only_a_yes)


def _origins(text: Open) -> frozenset[Origin]:
    if text.part_of:
        return frozenset([text.part_of])
    return text.influences if _AT_A_PROMPT.fullmatch(text.name) else frozenset()


def _limits(check: Use) -> bool:
    """It holds a text against a pattern, or against the words for an answer."""
    words = check.constants
    return not words or any(map(approves, words)) or (len(words) > 1 and any(map(refuses, words)))


def _checks(facts: Facts) -> list[tuple[Location, Use]]:
    """A loop that asks again is run only once, so a check counts for each of its prompts."""
    return [
        (each.at, use)
        for resume in facts.of(Resume)
        for origin, use in resume.checks
        for each in influences(resume.value)
        if each == origin or each.kind == origin.kind == "typed"
    ]
