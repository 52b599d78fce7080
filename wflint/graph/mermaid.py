"""A Mermaid flowchart, for Markdown."""

import itertools
import re
from collections.abc import Iterable, Iterator

from wflint.findings import Finding
from wflint.graph.drawing import Drawing
from wflint.graph.marks import heading, marks, verdict
from wflint.outline import Part
from wflint.text import printable

_IN_ORDER = ("workflow", "sequence", "loop")
# Fills are translucent, so that they suit light and dark pages.
_STYLES = {
    "group": "fill:#8888880d,stroke:#888",
    "overlap": "fill:#f5a62322,stroke:#d98300,stroke-width:2px",
    "caption": "fill:none,stroke:none",
    "isolated": "stroke-dasharray:6 4,stroke-width:2px",
    "unknown": "fill:#88888833,stroke:#888,stroke-dasharray:2 3",
    "error": "fill:#e5393533,stroke:#e53935",
    "warning": "fill:#fdd83544,stroke:#c9a400",
}
_NOT_PLAIN = re.compile(
    r"""
    [^\w ,./'-]                     # Labels may hold Markdown, HTML, maths and icons.
    | (?<![^\W_])_ | _(?![^\W_])    # Emphasis, unless inside a word.
    | ^[-\d ]                       # A list, a rule or a block of code.
    | (?<=www)\.                    # A link.
    | (?<=direction)[ ]             # "direction TB" is a statement even inside quotes.
    """,
    re.VERBOSE,
)
# Mermaid 11 looks for these pairs after it has decoded a label: maths, a line break, its own
# stand-ins for "&" and ";", and an icon. An invisible character keeps them apart.
_WITHIN_A_PAIR = re.compile(
    r"(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=\ufb02)(?=°)|(?<=¶)(?=ß)|(?<=:)(?=fa-)"
)


def render(drawing: Drawing) -> str:
    chart = _Chart(drawing)
    lines = [line for part in drawing.workflows for line in chart.part(part, chart.new_id())]
    lines += chart.notes(drawing.other_findings)
    lines += chart.styles()
    return "\n".join(["flowchart TB", *_indented(lines)]) + "\n"


class _Chart:
    """Nodes get numbers for ids, since a name may repeat or be a keyword such as `end`."""

    def __init__(self, drawing: Drawing) -> None:
        self._findings = drawing.findings
        self._numbers = itertools.count(1)
        self._styled: dict[str, list[str]] = {style: [] for style in _STYLES}

    def new_id(self) -> str:
        return f"n{next(self._numbers)}"

    def part(self, part: Part, node: str) -> Iterator[str]:
        if part.children or part.edges:
            self._styled["overlap" if part.overlap else "group"].append(node)
            yield f"subgraph {node}[{_label(heading(part))}]"
            yield from _indented(self._inside(part))
            yield "end"
            return
        findings = self._findings.get(part, ())
        styles = {"isolated": part.isolated, "unknown": part.unknown, "overlap": part.overlap}
        for style in {*filter(styles.get, styles), *(each.severity for each in findings)}:
            self._styled[style].append(node)
        label = _label(heading(part), *marks(part), *map(verdict, findings))
        yield node + ("{{" + label + "}}" if part.pauses else f"[{label}]")

    def notes(self, findings: Iterable[Finding]) -> Iterator[str]:
        for finding in findings:
            note = self.new_id()
            self._styled[finding.severity].append(note)
            yield f"{note}({_label(verdict(finding))})"

    def styles(self) -> Iterator[str]:
        for style, nodes in self._styled.items():
            if nodes:
                yield f"classDef {style} {_STYLES[style]}"
                yield f"class {','.join(nodes)} {style}"

    def _inside(self, part: Part) -> Iterator[str]:
        yield "direction TB"
        # A title of more than one line would be drawn over the contents.
        if words := list(marks(part)):
            caption = self.new_id()
            self._styled["caption"].append(caption)
            yield f"{caption}[{_label(*words)}]"
        nodes = [self.new_id() for _ in part.children]
        for child, node in zip(part.children, nodes, strict=True):
            yield from self.part(child, node)
        yield from self.notes(self._findings.get(part, ()))
        if part.edges:
            yield from self._edges(part, nodes)
        elif part.kind in _IN_ORDER and not part.overlap and len(nodes) > 1:
            yield " --> ".join(nodes)

    def _edges(self, part: Part, nodes: list[str]) -> Iterator[str]:
        by_name = {child.name: node for child, node in zip(part.children, nodes, strict=True)}
        for source, target, label in part.edges:
            for name in (source, target):
                if name not in by_name:  # Such as START and END.
                    by_name[name] = self.new_id()
                    yield f"{by_name[name]}([{_label(name)}])"
            arrow = f"-->|{_label(label)}|" if label else "-->"
            yield f"{by_name[source]} {arrow} {by_name[target]}"


def _label(*lines: str) -> str:
    return '"' + ("<br>".join(map(_escaped, lines)) or " ") + '"'


def _escaped(text: str) -> str:
    parted = _WITHIN_A_PAIR.sub("\N{WORD JOINER}", printable(text))
    return _NOT_PLAIN.sub(lambda char: f"#{ord(char[0])};", parted)


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
