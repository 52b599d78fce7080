"""The keys of the session's state that ADK puts into an agent's instruction."""

import re
from collections.abc import Iterator

from wflint.evaluate.values import Template
from wflint.facts.compositions import Read
from wflint.frameworks.adk.model import Unit

_PLACEHOLDER = re.compile(r"(?<![${\\])\{+\s*((?:app:|temp:|user:)?[^\W\d]\w*)(\??)\s*\}")


def reads_of(agent: Unit) -> Iterator[Read]:
    text, at = agent.option("instruction"), agent.site_of("instruction").location()
    pieces = text.literals if isinstance(text, Template) else (text,)
    for piece in (each for each in pieces if isinstance(each, str)):
        yield from (Read(key, at, bool(mark)) for key, mark in _PLACEHOLDER.findall(piece))
