"""Pictures of workflows. Each format is a module of its name with a `render(drawing)`."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wflint.graph.drawing import Drawing

FORMATS = ("tree", "mermaid", "json")


def render(format_name: str, drawing: "Drawing") -> str:
    """The whole picture in one of FORMATS."""
    output: str = importlib.import_module(f"{__name__}.{format_name}").render(drawing)
    return output
