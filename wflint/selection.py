"""Which rules are on."""

from collections.abc import Iterable
from typing import NamedTuple

from wflint.errors import UsageError

FAMILY = "AWF"


class Selection(NamedTuple):
    """The codes and prefixes chosen in one place: the settings or the command line."""

    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def verdict(self, code: str, on_by_default: bool) -> bool | None:
        """Whether this turns a rule on or off, or None if it has no say.

        The longest prefix wins, and `ignore` wins a tie.
        """
        selected = _longest_prefix(code, (*(self.select or ()), *self.extend_select))
        ignored = _longest_prefix(code, self.ignore)
        # People write a bare "AWF" to pick this linter out of flake8's, not to ask for more.
        if selected == len(FAMILY) and not on_by_default:
            selected = 0
        if selected or ignored:
            return selected > ignored
        return None if self.select is None else False


def is_enabled(code: str, on_by_default: bool, *selections: Selection) -> bool:
    """Whether a rule is on. The first selection that has a say decides."""
    verdicts = (selection.verdict(code, on_by_default) for selection in selections)
    return next((verdict for verdict in verdicts if verdict is not None), on_by_default)


def known_prefixes(prefixes: Iterable[str]) -> tuple[str, ...]:
    """`prefixes`, once each is known to stand for at least one rule."""
    from wflint.rules import all_rules

    given = tuple(prefixes)
    for prefix in given:
        if not (prefix.startswith(FAMILY) and any(c.startswith(prefix) for c in all_rules())):
            raise UsageError(f'unknown rule code "{prefix}"; `wflint rule` lists the codes')
    return given


def _longest_prefix(code: str, prefixes: Iterable[str]) -> int:
    return max((len(prefix) for prefix in prefixes if code.startswith(prefix)), default=0)
