"""The words that pictures put on a part."""

from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.findings import Finding
from wflint.outline import Part


def heading(part: Part) -> str:
    # The name of an unknown part is as unknown as the rest of it, and a graph may have none.
    is_nameless = part.kind == "unknown" or part.is_nameless_graph
    return part.kind if is_nameless else f"{part.kind} {part.name}".rstrip()


def marks(part: Part) -> Iterator[str]:
    if part.overlap:
        yield f"overlap: {part.overlap}"
    if part.isolated:
        yield "isolated"
    if part.pauses:
        yield f"pauses: {', '.join(part.pauses)}"
    if part.key is not None:
        yield f"key: {quoted(part.key)}"
    if part.unknown:
        yield part.unknown if part.kind == "unknown" else f"unknown: {part.unknown}"


def verdict(finding: Finding) -> str:
    return f"{finding.severity} {finding.code}: {finding.message}"
