"""A tree, for a terminal."""

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from wflint.findings import Finding
from wflint.graph.drawing import Drawing
from wflint.graph.marks import heading, marks, verdict
from wflint.outline import Edge, Part
from wflint.text import printable

_COLOURS = {"error": "red", "warning": "yellow"}
_UNWRAPPED = 1_000_000


def render(drawing: Drawing) -> str:
    console = Console()
    if not console.is_terminal:
        console.width = _UNWRAPPED
    blocks = [_tree(workflow, drawing) for workflow in drawing.workflows]
    if drawing.other_findings:
        others = Tree("other findings")
        others.children = [Tree(_finding(finding, drawing)) for finding in drawing.other_findings]
        blocks.append(others)
    pictures = []
    for block in blocks:
        with console.capture() as capture:
            console.print(block)
        pictures.append(capture.get())
    return "\n".join(pictures)


def _tree(part: Part, drawing: Drawing) -> Tree:
    label = Text.assemble(
        (printable(heading(part)), "bold" if part.children else ""),
        *((f"  [{printable(mark)}]", "cyan") for mark in marks(part)),
    )
    findings = (_finding(each, drawing) for each in drawing.findings.get(part, ()))
    tree = Tree(Text("\n").join([label, *findings]))
    tree.children = [_tree(child, drawing) for child in part.children]
    if part.edges:
        tree.add("edges").children = [Tree(_edge(edge)) for edge in part.edges]
    return tree


def _edge(edge: Edge) -> Text:
    label = f"  [{edge.label}]" if edge.label else ""
    return Text(printable(f"{edge.source} -> {edge.target}{label}"))


def _finding(finding: Finding, drawing: Drawing) -> Text:
    line = f"! {verdict(finding)} ({drawing.cells.name(finding.location)})"
    return Text(printable(line), _COLOURS[finding.severity])
