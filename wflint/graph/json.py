"""The shape as JSON, for programs."""

import json

from wflint.graph.drawing import Drawing
from wflint.outline import Part
from wflint.report.json import finding_data, location_data


def render(drawing: Drawing) -> str:
    document = {
        "workflows": [_part(workflow, drawing) for workflow in drawing.workflows],
        "other_findings": [
            finding_data(finding, drawing.cells) for finding in drawing.other_findings
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def _part(part: Part, drawing: Drawing) -> dict[str, object]:
    return {
        "kind": part.kind,
        "name": part.name,
        "path": part.path,
        "location": location_data(part.location, drawing.cells) if part.location else None,
        "overlap": part.overlap,
        "isolated": part.isolated,
        "pauses": part.pauses,
        "key": part.key,
        "conversation": part.conversation,
        "unknown": part.unknown,
        "findings": [
            finding_data(finding, drawing.cells) for finding in drawing.findings.get(part, ())
        ],
        "children": [_part(child, drawing) for child in part.children],
        "edges": [edge._asdict() for edge in part.edges],
    }
