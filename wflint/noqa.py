"""`# noqa` comments, read as flake8 reads them and with its own patterns."""

import tokenize
from collections.abc import Sequence

from wflint.findings import Finding


def unsuppressed(findings: list[Finding], lines: Sequence[str]) -> list[Finding]:
    """Those of a file's findings that no comment in its `lines` turns off."""
    if not any("noqa" in line.lower() for line in lines):
        return findings

    from flake8.defaults import NOQA_FILE, NOQA_INLINE_REGEXP

    if any(map(NOQA_FILE.match, lines)):
        return []
    searched = _searched_text(lines)

    def is_suppressed(finding: Finding) -> bool:
        comment = NOQA_INLINE_REGEXP.search(searched.get(finding.location.line, ""))
        if comment is None:
            return False
        codes = comment["codes"]
        return codes is None or finding.code.startswith(tuple(codes.replace(",", " ").split()))

    return [finding for finding in findings if not is_suppressed(finding)]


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
