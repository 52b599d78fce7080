"""The keys of the session's state that an agent reads, in its instruction or its tools."""

import re
from collections.abc import Iterator

from wflint.evaluate.blind import closure_of
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Template
from wflint.facts.compositions import Read
from wflint.frameworks.adk.contexts import tried
from wflint.frameworks.adk.model import Unit
from wflint.frameworks.adk.requests import hosted_by

_PLACEHOLDER = re.compile(r"(?<![${\\])\{+\s*((?:app:|temp:|user:)?[^\W\d]\w*)(\??)\s*\}")


def reads_of(vm: Interpreter, agent: Unit) -> Iterator[Read]:
    text, at = agent.option("instruction"), agent.site_of("instruction")
    pieces = text.literals if isinstance(text, Template) else (text,)
    for piece in (each for each in pieces if isinstance(each, str)):
        found = _PLACEHOLDER.findall(piece)
        yield from (Read(key, at.location(), is_required=not mark) for key, mark in found)
    for function, handed_at in ((text, at), *(each[:2] for each in hosted_by(vm, agent))):
        closure = closure_of(function)
        is_a_reader = closure is not None and "state" in closure.node.usage.read
        context = tried(vm, function, handed_at).context if is_a_reader else None
        for use in context.others.uses if context else ():
            match use.kind, use.steps:
                case "read", ("state", str(key)):
                    yield Read(key, use.at.location(), is_required=False)
