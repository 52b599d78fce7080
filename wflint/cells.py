"""Places in notebooks as people know them.

Everywhere else a notebook is one text, that of its code cells in order.
"""

from collections.abc import Callable
from pathlib import Path

from wflint.findings import Location
from wflint.source.file import SourceFile
from wflint.text import display_path


class Cells:
    """`notebook` gives None for any other file, and for a notebook that cannot be read."""

    def __init__(self, notebook: Callable[[Path], SourceFile | None] = lambda path: None) -> None:
        self._notebook = notebook

    def locate(self, at: Location) -> tuple[int | None, Location]:
        """The cell, if there is one, and the span with its lines counted from the cell's start."""
        notebook = self._notebook(at.path)
        if notebook is None:
            return None, at
        cell, line = notebook.cell_position(at.line)
        return cell, at._replace(line=line, end_line=line + at.end_line - at.line)

    def name(self, at: Location, file: str | None = None) -> str:
        """Such as `flow.py:3:1` or `demo.ipynb:cell 2:3:1`."""
        cell, at = self.locate(at)
        in_cell = f"cell {cell}:" if cell else ""
        return f"{file or display_path(at.path)}:{in_cell}{at.line}:{at.column}"

    def prefix(self, at: Location) -> str:
        """What a message starts with where the format has no field for a cell."""
        cell, at = self.locate(at)
        return f"cell {cell}, line {at.line}: " if cell else ""

    def in_file(self, at: Location) -> Location:
        """For a host that shows a notebook as JSON: the start of the line that holds the code."""
        notebook = self._notebook(at.path)
        if notebook is None:
            return at
        line = notebook.line_in_json(at.line)
        return Location(at.path, line, 1, line, 2)
