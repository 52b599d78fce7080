"""`# noqa` comments, read as flake8 reads them and with its own patterns."""

import functools
import tokenize
from collections.abc import Sequence


class Comments:
    """Those of one file."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._marked = [line for line in lines if "noqa" in line.lower()]

    def silence(self, line: int, code: str) -> bool:
        if not self._marked:
            return False

        from flake8.defaults import NOQA_FILE, NOQA_INLINE_REGEXP

        if any(map(NOQA_FILE.match, self._marked)):
            return True
        comment = NOQA_INLINE_REGEXP.search(self._searched.get(line, ""))
        if comment is None:
            return False
        codes = comment["codes"]
        return codes is None or code.startswith(tuple(codes.replace(",", " ").split()))

    @functools.cached_property
    def _searched(self) -> dict[int, str]:
        return _searched_text(self._lines)


def _searched_text(lines: Sequence[str]) -> dict[int, str]:
    """By line number, the text in which a comment counts.

    Lines joined by a multi-line string or a backslash cannot hold a comment each, so they share.
    """
    searched = {}
    first = 1
    try:
        for token in tokenize.generate_tokens((f"{line}\n" for line in lines).__next__):
            if token.type in (tokenize.NL, tokenize.NEWLINE):
                last = token.end[0]
                joined = "\n".join(lines[first - 1 : last])
                searched.update(dict.fromkeys(range(first, last + 1), joined))
                first = last + 1
    except (tokenize.TokenError, SyntaxError):
        return dict(enumerate(lines, start=1))
    return searched
