"""Keeps the parts of a choice together, so that a test of one part tells of the others.

After `is_valid, reply = check(order)`, a test of `is_valid` decides which replies there can be.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence

from wflint.evaluate.values import SCALARS, Choice, Unknown, Value, alternatives, is_same, join

_MAX_PARTS = 12
_MAX_TEXTS = 12


def note_part(whole: Value, options: Sequence[Value], parts: Sequence[Value], part: Value) -> None:
    """`part` stands for the `parts`, one for each of the whole's `options`."""
    if not (isinstance(whole, Choice) and isinstance(part, Unknown)):
        return
    whole.cases = _cases(whole)
    if len(whole.cases) < _MAX_PARTS and part.symbol not in whole.cases:
        taken = dict(zip(map(id, options), parts, strict=True))
        cases = whole.cases[whole.symbol].items()
        whole.cases[part.symbol] = {n: taken[id(each)] for n, each in cases if id(each) in taken}
    if isinstance(part, Choice) and part.cases is None and part.symbol in whole.cases:
        part.cases = whole.cases


def part_of_each(
    whole: Unknown, options: Sequence[Value], parts: Sequence[Value], step: Hashable = None
) -> Value:
    """One value for the `parts`, each of which was taken from one of the whole's `options`."""
    note_part(whole, options, parts, part := join(parts, whole, step))
    return part


def texts_of(value: Value) -> list[Value]:
    """The alternatives of a choice, if it is one of a few known texts."""
    options = alternatives(value) if type(value) is Choice else []
    are_texts = len(options) <= _MAX_TEXTS and all(type(each) is str for each in options)
    return options if are_texts else []


def _cases(choice: Choice) -> dict[int, dict[int, Value]]:
    return choice.cases or {choice.symbol: dict(enumerate(alternatives(choice)))}


def still_possible(choice: Choice, tested: Mapping[int, Callable[[Value], bool]]) -> list[Value]:
    """Its alternatives. `tested` says, by a part's symbol, whether that can be a constant."""
    cases, ruled_out = _cases(choice), set[int]()
    for symbol, fits in tested.items():
        parts = cases[symbol]
        # Beside a None, as for the error of a result, what is not known is taken to be something.
        is_nothing = any(each is None for each in parts.values()) and fits(None) and not fits(True)
        for case, part in parts.items():
            if not fits(part) if isinstance(part, SCALARS) else is_nothing:
                ruled_out.add(case)
    own = cases[choice.symbol]
    gone = [own[case] for case in ruled_out & own.keys()]
    kept = [each for case in own.keys() - ruled_out for each in alternatives(own[case])]
    return [
        option
        for option in alternatives(choice)
        if not any(is_same(option, each) for each in gone)
        or any(is_same(option, each) for each in kept)
    ]
