"""The edits that add and remove `# noqa` comments."""

import tokenize
from collections.abc import Sequence

from flake8.defaults import NOQA_INLINE_REGEXP

from wflint.findings import UNREADABLE, UNUSED_NOQA, Edit, Finding, Fix, Location
from wflint.noqa import joined_lines


def noqa_addition(finding: Finding, lines: Sequence[str]) -> Fix | None:
    """Adds a `# noqa`, or extends the one that is there: flake8 reads only a line's first."""
    groups = (each for each in joined_lines(lines) if finding.location.line in each.numbers)
    joined = next(groups, None)
    if joined is None or finding.code in (UNREADABLE, UNUSED_NOQA):
        return None
    # flake8 takes a string's text for the comment too, and to extend that would change a prompt.
    code = (each.string for each in joined.tokens if each.type != tokenize.COMMENT)
    if any(map(NOQA_INLINE_REGEXP.search, code)):
        return None
    number = joined.numbers[-1]
    line = lines[number - 1]
    comment = NOQA_INLINE_REGEXP.search(line)
    if comment and comment["codes"]:
        start = end = comment.start("codes") + len(comment["codes"].rstrip(", \t"))
        title, text = f"Add {finding.code} to the # noqa comment", f", {finding.code}"
    else:
        start, end = len(line.rstrip()), len(line)
        title, text = f"Add # noqa: {finding.code}", f"  # noqa: {finding.code}"
    at = Location(finding.location.path, number, start + 1, number, end + 1)
    return Fix(title, (Edit(at, text),))


def noqa_removal(finding: Finding, lines: Sequence[str]) -> Fix:
    """Takes out an unused code, and with the last one the `# noqa`, which would silence all."""
    at = finding.location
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
    return Fix(title, (Edit(at._replace(column=start + 1, end_column=end + 1), ""),))
