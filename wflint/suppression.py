"""The edit that turns a finding off."""

import contextlib
import tokenize
from collections.abc import Iterator, Sequence

from flake8.defaults import NOQA_INLINE_REGEXP

from wflint.findings import Edit, Finding, Fix, Location

_NEVER_SILENCED = ("AWF001", "AWF904")


def noqa_fixes(finding: Finding, lines: Sequence[str]) -> Iterator[Fix]:
    """Adds a `# noqa`, or extends the one that is there: flake8 reads only a line's first."""
    tokens = _tokens_sharing_a_comment(finding.location.line, lines)
    if not tokens or finding.code in _NEVER_SILENCED:
        return
    # flake8 takes a string's text for the comment too, and to extend that would change a prompt.
    if any(NOQA_INLINE_REGEXP.search(t.string) for t in tokens if t.type != tokenize.COMMENT):
        return
    number = tokens[-1].end[0]
    line = lines[number - 1]
    comment = NOQA_INLINE_REGEXP.search(line)
    if comment and comment["codes"]:
        start = end = comment.start("codes") + len(comment["codes"].rstrip(", \t"))
        title, text = f"Add {finding.code} to the # noqa comment", f", {finding.code}"
    else:
        start, end = len(line.rstrip()), len(line)
        title, text = f"Add # noqa: {finding.code}", f"  # noqa: {finding.code}"
    at = Location(finding.location.path, number, start + 1, number, end + 1)
    yield Fix(title, (Edit(at, text),))


def _tokens_sharing_a_comment(number: int, lines: Sequence[str]) -> list[tokenize.TokenInfo]:
    """Those of a line, and of the lines that a string or a backslash joins to it."""
    tokens = []
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens((f"{line}\n" for line in lines).__next__):
            tokens.append(token)
            if token.type in (tokenize.NL, tokenize.NEWLINE):
                if token.end[0] >= number:
                    return tokens
                tokens.clear()
    return []
