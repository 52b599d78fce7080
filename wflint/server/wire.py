"""Turns the linter's places, findings and fixes into the protocol's."""

import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from wflint.findings import Finding, Fix, Location
from wflint.rule_pages import page_name
from wflint.rules import all_rules
from wflint.text import printable

# Unlike str.splitlines, which pygls uses, the protocol ends no line at a form feed.
_LINE_END = re.compile(r"\r\n?|\n")
_BOM = "\ufeff"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Wire:
    """For one state of the files. `uris` and `buffers` hold those that are open."""

    def __init__(
        self,
        codec: PositionCodec,
        uris: Mapping[Path, str],
        buffers: Mapping[Path, str],
        lines: Callable[[Path], list[str]],
    ) -> None:
        self._codec = codec
        self._uris = uris
        self._buffers = buffers
        self.lines = functools.cache(lines)

    def uri(self, path: Path) -> str:
        return self._uris.get(path) or path.as_uri()

    def range(self, at: Location) -> types.Range:
        return types.Range(
            self._position(at.path, at.line, at.column),
            self._position(at.path, at.end_line, at.end_column),
        )

    def diagnostic(self, finding: Finding, rule_pages: Path) -> types.Diagnostic:
        rule = all_rules()[finding.code]
        return types.Diagnostic(
            range=self.range(finding.location),
            message=printable(finding.message),
            severity=_SEVERITIES[finding.severity],
            code=rule.code,
            code_description=types.CodeDescription((rule_pages / page_name(rule)).as_uri()),
            source="wflint",
            related_information=[
                types.DiagnosticRelatedInformation(
                    types.Location(self.uri(at.path), self.range(at)), printable(label)
                )
                for at, label in finding.related
            ],
        )

    def action(self, fix: Fix, diagnostic: types.Diagnostic, asked_in: Path) -> types.CodeAction:
        path = fix.edits[0].location.path
        line_end = _LINE_END.search(self._buffers.get(path, ""))
        edits = [
            types.TextEdit(self.range(at), text.replace("\n", line_end[0] if line_end else "\n"))
            for at, text in fix.edits
        ]
        return types.CodeAction(
            title=printable(fix.title if path == asked_in else f"{fix.title} (in {path.name})"),
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic],
            edit=types.WorkspaceEdit(changes={self.uri(path): edits}),
        )

    def _position(self, path: Path, line: int, column: int) -> types.Position:
        before = "".join(self.lines(path)[line - 1 : line])[: column - 1]
        if line == 1 and self._buffers.get(path, "").startswith(_BOM):
            before = _BOM + before
        return types.Position(line - 1, self._codec.client_num_units(before))
