"""Turns the linter's places, findings and fixes into the protocol's."""

import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls.workspace import PositionCodec, TextDocument

from wflint.findings import Finding, Fix, Location
from wflint.rule_pages import page_name
from wflint.rules import all_rules
from wflint.server.workspace import Checked
from wflint.session import is_notebook
from wflint.text import printable

# Unlike str.splitlines, which pygls uses, the protocol ends no line at a form feed.
LINE_END = re.compile(r"\r\n?|\n")
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Wire:
    """For one state of the files. `documents` holds the open ones, or their cells in order."""

    def __init__(
        self,
        codec: PositionCodec,
        documents: Mapping[Path, Sequence[TextDocument]],
        checked: Checked,
    ) -> None:
        self._codec = codec
        self._documents = documents
        self._cells = checked.cells
        self.lines = functools.cache(checked.lines)

    def uri(self, at: Location) -> str:
        document = self._document(at)
        return document.uri if document else at.path.as_uri()

    def is_in(self, at: Location, uri: str) -> bool:
        """Editors differ in which characters of an address they escape."""
        return unquote(self.uri(at)) == unquote(uri)

    def range(self, at: Location) -> types.Range:
        document, (cell, in_cell) = self._document(at), self._cells.locate(at)
        if cell and not document:
            start = types.Position(self._cells.in_file(at).line - 1, 0)
            return types.Range(start, start)
        start = self._position(at.path, at.line, at.column, document, in_cell.line)
        end = self._position(at.path, at.end_line, at.end_column, document, in_cell.end_line)
        return types.Range(start, end)

    def diagnostic(self, finding: Finding, rule_pages: Path) -> types.Diagnostic:
        rule, at = all_rules()[finding.code], finding.location
        prefix = "" if self._document(at) else self._cells.prefix(at)
        return types.Diagnostic(
            range=self.range(at),
            message=printable(prefix + finding.text),
            severity=_SEVERITIES[finding.severity],
            code=rule.code,
            code_description=types.CodeDescription((rule_pages / page_name(rule)).as_uri()),
            source="wflint",
            related_information=[
                types.DiagnosticRelatedInformation(
                    types.Location(self.uri(at), self.range(at)), printable(label)
                )
                for at, label in finding.related
            ],
        )

    def action(self, fix: Fix, diagnostic: types.Diagnostic, asked_in: Path) -> types.CodeAction:
        changes: dict[str, list[types.TextEdit]] = {}
        for at, text in fix.edits:
            document = self._document(at)
            line_end = LINE_END.search(document.source if document else "")
            edit = types.TextEdit(
                self.range(at), text.replace("\n", line_end[0] if line_end else "\n")
            )
            changes.setdefault(self.uri(at), []).append(edit)
        path = fix.edits[0].location.path
        return types.CodeAction(
            title=printable(fix.title if path == asked_in else f"{fix.title} (in {path.name})"),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic],
            edit=types.WorkspaceEdit(changes=changes),
        )

    def _document(self, at: Location) -> TextDocument | None:
        position = (self._cells.locate(at)[0] or 1) - 1
        return next(iter(self._documents.get(at.path, ())[position:]), None)

    def _position(
        self, path: Path, line: int, column: int, document: TextDocument | None, shown_line: int
    ) -> types.Position:
        checked = "".join(self.lines(path)[line - 1 : line])
        before = checked[: column - 1]
        # A byte order mark and the indentation of a whole cell are not in what is checked.
        if document and (shown_line == 1 or is_notebook(path.name)):
            shown = "".join(
                LINE_END.split(document.source, shown_line)[shown_line - 1 : shown_line]
            )
            if shown.endswith(checked):
                before = shown.removesuffix(checked) + before
        return types.Position(shown_line - 1, self._codec.client_num_units(before))
