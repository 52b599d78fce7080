"""What is not followed, as only the facts of the whole project can tell."""

from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.unknowns import NotFollowed
from wflint.rules.queries.loose_ends import answers, graphs, stores


def loose_ends(facts: Facts) -> Iterator[NotFollowed]:
    for part in (answers, stores, graphs):
        yield from part.loose_ends(facts)
