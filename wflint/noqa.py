"""`# noqa` comments, read as flake8 reads them and with its own patterns."""

import functools
import re
import tokenize
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class ListedCode(NamedTuple):
    code: str
    lines: range
    """Those that it covers. It stands on the last."""
    column: int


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

    def listed_codes(self) -> Iterator[ListedCode]:
        """Those of real comments. Text in a string that looks like one is not ours to remove."""
        if not self._marked:
            return

        from flake8.defaults import NOQA_INLINE_REGEXP

        for lines, comment in _joined_lines(self._lines) or ():
            found = comment and NOQA_INLINE_REGEXP.search(comment.string)
            if comment and found and found["codes"]:
                start = comment.start[1] + found.start("codes") + 1
                for code in re.finditer(r"\w+", found["codes"]):
                    yield ListedCode(code[0], lines, start + code.start())

    @functools.cached_property
    def _searched(self) -> dict[int, str]:
        """By line number, the text in which a comment counts."""
        groups = _joined_lines(self._lines)
        if groups is None:
            return dict(enumerate(self._lines, start=1))
        texts = ((each, "\n".join(self._lines[each[0] - 1 : each[-1]])) for each, _ in groups)
        return {number: text for numbers, text in texts for number in numbers}


def _joined_lines(lines: Sequence[str]) -> list[tuple[range, tokenize.TokenInfo | None]] | None:
    """Lines joined by a multi-line string or a backslash share the one comment at their end.

    None if the text is not Python.
    """
    groups, first, comment = [], 1, None
    try:
        for token in tokenize.generate_tokens((f"{line}\n" for line in lines).__next__):
            if token.type == tokenize.COMMENT:
                comment = token
            elif token.type in (tokenize.NL, tokenize.NEWLINE):
                groups.append((range(first, token.end[0] + 1), comment))
                first, comment = token.end[0] + 1, None
    except (tokenize.TokenError, SyntaxError):
        return None
    return groups
