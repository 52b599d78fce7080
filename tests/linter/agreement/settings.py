"""What generated programs read from the environment, and the outside code that they call."""

import os
from types import SimpleNamespace
from typing import NamedTuple


class Setting(NamedTuple):
    definition: str
    values: list[str]
    """Enough of them to take every way through a program."""
    tests: list[str]


SETTINGS = {
    "FLAG": Setting("FLAG = bool(os.environ.get('FLAG'))", ["", "1"], ["FLAG", "not FLAG"]),
    "MODE": Setting(
        "MODE = os.getenv('MODE', 'dev')",
        ["dev", "test", "prod"],
        ["MODE == 'prod'", "MODE != 'prod'", "'test' == MODE", "MODE in ('test', 'prod')"],
    ),
    "COUNT": Setting(
        "COUNT = int(os.environ['COUNT'])",
        ["0", "1", "2", "3"],
        ["COUNT > 1", "COUNT <= 1", "COUNT == 2", "2 < COUNT"],
    ),
    "ITEMS": Setting("ITEMS = os.environ['ITEMS'].split()", ["", "p", "p q"], ["ITEMS"]),
    "OUTSIDE": Setting("OUTSIDE = outside.ENABLED", ["", "1"], ["OUTSIDE", "not outside.ENABLED"]),
}


def outside_module():
    """A library that the linter cannot read. It meddles only if its setting is on."""
    is_on = bool(os.environ.get("OUTSIDE"))

    def fail():
        if is_on:
            raise OSError

    return SimpleNamespace(
        ENABLED=is_on,
        fail=fail,
        rotate=lambda items: is_on and items.append(items.pop(0)),
        call=lambda function: is_on and function(),
        extend=lambda builder: is_on and builder.map(bool),
    )
