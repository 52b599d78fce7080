"""The quick fix that turns a finding off."""

import tokenize
from collections.abc import Iterator, Sequence

from flake8.defaults import NOQA_INLINE_REGEXP

from wflint.findings import Edit, Finding, Fix, Location


def noqa_fixes(finding: Finding, lines: Sequence[str]) -> Iterator[Fix]:
    """Adds a `# noqa`, or extends the one that is there: flake8 reads only a line's first."""
    number = _line_for_comment(finding.location.line, lines)
    if number is None or finding.code == "AWF001":
        return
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


def _line_for_comment(first: int, lines: Sequence[str]) -> int | None:
    """The nearest line from `first` on that does not end in a string or with a backslash."""
    try:
        for token in tokenize.generate_tokens((f"{line}\n" for line in lines).__next__):
            if token.type in (tokenize.NL, tokenize.NEWLINE) and token.end[0] >= first:
                return token.end[0]
    except (tokenize.TokenError, SyntaxError):
        pass
    return None
