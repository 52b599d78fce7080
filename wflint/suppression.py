"""The edits that add and remove `# noqa` comments."""

import contextlib
import tokenize
from collections.abc import Iterator, Sequence

from flake8.defaults import NOQA_INLINE_REGEXP

from wflint.findings import Edit, Finding, Fix, Location

_UNUSED = "AWF904"
_NEVER_SILENCED = ("AWF001", _UNUSED)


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


def noqa_removal(finding: Finding, lines: Sequence[str]) -> Iterator[Fix]:
    """Takes out an unused code, and with the last one the `# noqa`, which would silence all."""
    at = finding.location
    if finding.code != _UNUSED:
        return
    line, start, end = lines[at.line - 1], at.column - 1, at.end_column - 1
    title = f"Remove {line[start:end]} from the comment"
    comment = next(each for each in NOQA_INLINE_REGEXP.finditer(line) if each.end() >= end)
    first, codes = comment.start("codes"), comment["codes"].rstrip(", \t")
    if start > first:
        start = len(line[:start].rstrip(", \t"))
    elif end < first + len(codes):
        end = len(line) - len(line[end:].lstrip(", \t"))
    elif line[comment.end() :].strip():  # What follows stays a comment.
        start = comment.start() + len("# ") * (line[comment.end()] != "#")
        end = comment.end()
    else:
        start, end = len(line[: comment.start()].rstrip()), len(line)
    yield Fix(title, (Edit(at._replace(column=start + 1, end_column=end + 1), ""),))
