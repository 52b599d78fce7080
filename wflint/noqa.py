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


class JoinedLines(NamedTuple):
    """A line, with those that a string or a backslash joins to it. They share one comment."""

    numbers: range
    tokens: list[tokenize.TokenInfo]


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
        # Most comments are for other tools, and tokenizing takes longer than a warm check.
        if not any(_covers(each, code) for each in map(NOQA_INLINE_REGEXP.search, self._marked)):
            return False
        return _covers(NOQA_INLINE_REGEXP.search(self._searched.get(line, "")), code)

    def listed_codes(self) -> Iterator[ListedCode]:
        """Those of real comments. Text in a string that looks like one is not ours to remove."""
        if not self._marked:
            return

        from flake8.defaults import NOQA_INLINE_REGEXP

        for lines, tokens in joined_lines(self._lines):
            comment = next((each for each in tokens if each.type == tokenize.COMMENT), None)
            found = comment and NOQA_INLINE_REGEXP.search(comment.string)
            if comment and found and found["codes"]:
                start = comment.start[1] + found.start("codes") + 1
                for code in re.finditer(r"\w+", found["codes"]):
                    yield ListedCode(code[0], lines, start + code.start())

    @functools.cached_property
    def _searched(self) -> dict[int, str]:
        """By line number, the text in which a comment counts."""
        if not (groups := joined_lines(self._lines)):
            return dict(enumerate(self._lines, start=1))
        texts = ((each, "\n".join(self._lines[each[0] - 1 : each[-1]])) for each, _ in groups)
        return {number: text for numbers, text in texts for number in numbers}


def _covers(comment: re.Match[str] | None, code: str) -> bool:
    if comment is None:
        return False
    codes = comment["codes"]
    return codes is None or code.startswith(tuple(codes.replace(",", " ").split()))


def joined_lines(lines: Sequence[str]) -> list[JoinedLines]:
    """Empty if the text is not Python."""
    groups, first, tokens = [], 1, []
    try:
        for token in tokenize.generate_tokens((f"{line}\n" for line in lines).__next__):
            tokens.append(token)
            if token.type in (tokenize.NL, tokenize.NEWLINE):
                groups.append(JoinedLines(range(first, token.end[0] + 1), tokens))
                first, tokens = token.end[0] + 1, []
    except (tokenize.TokenError, SyntaxError):
        return []
    return groups
