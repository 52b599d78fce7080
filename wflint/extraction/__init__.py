"""From one file of a program to its facts: joins the evaluator and the front ends."""

import functools
from collections.abc import Iterator, Sequence

from wflint import frameworks
from wflint.evaluate.evaluator import Evaluator
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.library import LIBRARY
from wflint.evaluate.names import Names
from wflint.evaluate.program import Program
from wflint.evaluate.replay import facts_under_conditions
from wflint.extraction.outlines import outline_of
from wflint.facts import Fact, Where
from wflint.facts.unknowns import NotFollowed
from wflint.facts.values import Entry
from wflint.frameworks import concurrency, fresh
from wflint.outline import Outline
from wflint.source.file import Site


def facts_of(program: Program, path: str) -> tuple[Fact, ...]:
    """What the roots of a file do. Raises `Unreadable`."""
    entry = Site(program.parsed(path).file, 0, 0)
    start = functools.partial(Evaluator, program, names_for(program.front_ends), entry)
    # Named tuples of two kinds can be equal.
    facts = {(type(fact), fact): fact for fact in facts_under_conditions(start, _report)}
    return tuple(facts.values())


def outline(program: Program, path: str, asked: Sequence[str] = ()) -> Outline:
    """The shapes of the workflows in a file. Raises `Unreadable`."""
    return outline_of(program, names_for(program.front_ends), path, asked)


@functools.cache
def names_for(front_ends: tuple[str, ...]) -> Names:
    loaded = [frameworks.load(name, "table") for name in sorted({*front_ends, "web"})]
    roots = {name for each in loaded for name in each.TABLE if name.split(".")[-1] in each.ROOTS}
    return Names([LIBRARY, concurrency.TABLE, fresh.TABLE, *(each.TABLE for each in loaded)], roots)


def _report(vm: Interpreter) -> Iterator[Fact]:
    if vm.events or vm.program.served(str(vm.entry_site.file.path)):
        for name in vm.program.front_ends:
            yield from frameworks.load(name, "facts").facts(vm)
    # These come last, since a front end runs the nodes and tools only when it is asked for facts.
    for site, reason in vm.limits_hit.values():
        at = site.location()
        if not Entry("module", at).is_test:
            part, where = "what this does", Where(at, (), at.path)
            yield NotFollowed(where, part, reason, at, is_shared=True, needs_a_pause=True)
