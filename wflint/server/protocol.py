"""Answers the client's messages, and tells it of findings when they change."""

import asyncio
import gc
import json
import os
import tempfile
import traceback
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlparse

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from wflint import __version__
from wflint.errors import UsageError
from wflint.findings import Finding, Location, distinct
from wflint.server.cell_edits import CellEditsProtocol
from wflint.server.hover import hover
from wflint.server.inbox import Inbox
from wflint.server.markup import Markup
from wflint.server.repairs import fixes_of
from wflint.server.wire import Wire
from wflint.server.workspace import Checked, Workspace
from wflint.session import Cache, is_notebook
from wflint.text import printable

DEBOUNCE_SECONDS = 0.05
_POLL_SECONDS = 0.5
_PYTHON_CELLS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithCells([types.NotebookCellLanguage("python")])]
)


class Server(LanguageServer):
    """Everything runs on the event loop, so no answer can be about an older text."""

    def __init__(self, rule_pages: Path, cache: Cache, inbox: Inbox) -> None:
        # pygls's incremental sync corrupts a buffer that holds a form feed.
        super().__init__(
            "wflint",
            __version__,
            types.TextDocumentSyncKind.Full,
            _PYTHON_CELLS,
            protocol_cls=CellEditsProtocol,
        )
        self.was_shut_down = False
        self._rule_pages = rule_pages
        self._inbox = inbox
        self._files = Workspace(cache)
        self._uris: dict[Path, list[str]] = {}
        """Of each open file, or of its cells in order."""
        self._untitled: dict[str, Path] = {}
        self._checked: dict[Path, Checked] = {}
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        self._published_closed: set[Path] = set()
        self._complaints: dict[Path, str] = {}
        self._timer: asyncio.TimerHandle | None = None

        quick_fixes = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
        self.feature(types.TEXT_DOCUMENT_DID_OPEN)(lambda params: self._open(params))
        self.feature(types.TEXT_DOCUMENT_DID_CHANGE)(lambda params: self._change(params))
        self.feature(types.TEXT_DOCUMENT_DID_CLOSE)(
            lambda params: self._close(params.text_document.uri)
        )
        self.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)(
            lambda params: self._read_cells(params.notebook_document.uri)
        )
        self.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)(
            lambda params: self._read_cells(params.notebook_document.uri)
        )
        self.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)(
            lambda params: self._close(params.notebook_document.uri)
        )
        self.feature(types.TEXT_DOCUMENT_HOVER)(lambda params: self._hover(params))
        self.feature(types.TEXT_DOCUMENT_CODE_ACTION, quick_fixes)(lambda params: self._fix(params))
        self.feature(types.SHUTDOWN)(lambda params: self._stop())

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        path = self._path(document.uri)
        if path and (document.uri.endswith(".py") or document.language_id == "python"):
            self._edit(path, [document.uri])

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        if path := self._open_path(params.text_document.uri):
            self._edit(path, self._uris[path])

    def _read_cells(self, uri: str) -> None:
        notebook, path = self.workspace.get_notebook_document(notebook_uri=uri), self._path(uri)
        if notebook and path and is_notebook(path.name):
            code = (cell for cell in notebook.cells if cell.kind == types.NotebookCellKind.Code)
            documents = (self.workspace.get_text_document(cell.document) for cell in code)
            self._edit(path, [each.uri for each in documents if each.language_id == "python"])

    def _edit(self, path: Path, uris: list[str]) -> None:
        """An editor that shows a notebook as one script gives it as one cell."""
        was_closed = [path.as_uri()] * (path in self._published_closed)
        self._published_closed.discard(path)
        self._clear({*self._uris.get(path, was_closed)} - {*uris})
        self._uris[path] = uris
        texts = [self.workspace.get_text_document(uri).source for uri in uris]
        cells = [{"cell_type": "code", "source": text} for text in texts]
        self._files.edit(path, json.dumps({"cells": cells}) if is_notebook(path.name) else texts[0])
        self._work_in(DEBOUNCE_SECONDS)

    def _clear(self, uris: Iterable[str]) -> None:
        for uri in uris:
            self._published.pop(uri, None)
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def _close(self, uri: str) -> None:
        if (path := self._path(uri)) and path in self._uris:
            self._files.close(path)
            for by_path in (self._checked, self._complaints):
                by_path.pop(path, None)
            self._clear(self._uris.pop(path))
            if not self._files.stale:
                self._publish_closed()
            self._work_in(DEBOUNCE_SECONDS)

    def _stop(self) -> None:
        self.was_shut_down = True
        if self._timer:
            self._timer.cancel()

    def _fix(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        path = self._open_path(params.text_document.uri)
        only = params.context.only
        if path is None or (only and types.CodeActionKind.QuickFix not in only):
            return []
        self._bring_up_to_date(path)  # An edit to a file that has since changed would damage it.
        checked = self._checked[path]
        wire = self._wire(checked)

        def is_asked_for(at: Location) -> bool:
            if not wire.is_in(at, params.text_document.uri):
                return False
            span, asked = wire.range(at), params.range
            return span.start.line <= asked.end.line and span.end.line >= asked.start.line

        diagnostics = {
            fix: wire.diagnostic(finding, self._rule_pages)
            for finding in checked.findings
            if is_asked_for(finding.location)
            for fix in fixes_of(finding, wire.lines)
        }
        return [wire.action(fix, diagnostic, path) for fix, diagnostic in diagnostics.items()]

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        path = self._open_path(params.text_document.uri)
        if path is None:
            return None
        self._bring_up_to_date(path)
        session = self._files.session(path)
        wire, kind = self._wire(Checked([], session.lines, session.cells)), self._hover_format()
        markup = Markup(
            session, self._root(path) or path.parent, is_markdown=kind == types.MarkupKind.Markdown
        )

        def is_under(at: Location) -> bool:
            if at.path != path or not wire.is_in(at, params.text_document.uri):
                return False
            span = wire.range(at)
            return span.start <= params.position < span.end

        try:
            found = hover(session, path, is_under, markup)
        except UsageError:  # The next check tells the user.
            return None
        return found and types.Hover(types.MarkupContent(kind, found[1]), wire.range(found[0]))

    def _bring_up_to_date(self, path: Path) -> None:
        self._files.notice_disk()
        if path in self._files.stale:
            self._check(path)

    def _hover_format(self) -> types.MarkupKind:
        document = self.client_capabilities.text_document
        preferred = document.hover.content_format if document and document.hover else None
        return preferred[0] if preferred else types.MarkupKind.PlainText

    def _work_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._work)

    def _work(self) -> None:
        """Checks one file at a time, so that a newer edit need not wait for the others."""
        if not self._files.stale:
            self._files.notice_disk()
        is_busy = bool(self._files.stale)
        if is_busy:
            self._check(self._files.stale[0])
            is_busy = bool(self._files.stale)
            if not is_busy and not self._files.has_previews:
                self._publish_closed()
                gc.collect()  # Now, while nobody waits.
        elif is_busy := self._files.has_previews:
            self._files.advance(may_go_on=lambda: self._inbox.is_empty)
        self._work_in(0.001 if is_busy else _POLL_SECONDS)

    def _check(self, path: Path) -> None:
        checked = Checked([], lambda path: [])
        try:
            checked = self._files.check(path, self._root(path) or path)
            for failure in checked.failures[:1]:
                self._complain(path, f"{failure.path}: internal error: {failure.error}")
            if not checked.failures:
                self._complaints.pop(path, None)
        except UsageError as error:
            self._complain(path, str(error))
        except Exception as error:
            traceback.print_exc()
            self._complain(path, f"internal error ({type(error).__name__}); see the server's log")
        self._checked[path] = checked
        wire = self._wire(checked)
        for uri in self._uris[path]:
            self._publish(
                uri, self.workspace.get_text_document(uri).version, checked.findings, wire
            )

    def _publish_closed(self) -> None:
        """An open file may take part in a fault whose line to change is in a closed one."""
        findings = distinct(each for checked in self._checked.values() for each in checked.findings)
        session = self._files.session()
        wire = self._wire(Checked([], session.lines, session.cells))
        self._published_closed |= {each.location.path for each in findings} - {*self._uris}
        for path in self._published_closed:
            self._publish(path.as_uri(), None, findings, wire)

    def _publish(self, uri: str, version: int | None, findings: list[Finding], wire: Wire) -> None:
        own = (each for each in findings if wire.uri(each.location) == uri)
        diagnostics = [wire.diagnostic(each, self._rule_pages) for each in own]
        if self._published.get(uri) != (version, diagnostics):
            self._published[uri] = version, diagnostics
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, diagnostics, version)
            )

    def _complain(self, path: Path, complaint: str) -> None:
        """Once, however many files and keystrokes run into it."""
        if complaint not in self._complaints.values():
            message = printable(f"wflint: {complaint}")
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
        self._complaints[path] = complaint

    def _wire(self, checked: Checked) -> Wire:
        document = self.workspace.get_text_document
        documents = {path: list(map(document, uris)) for path, uris in self._uris.items()}
        return Wire(self.workspace.position_codec, documents, checked)

    def _open_path(self, uri: str) -> Path | None:
        notebook = self.workspace.get_notebook_document(cell_uri=uri)
        path = self._path(notebook.uri if notebook else uri)
        return path if path in self._uris else None

    def _path(self, uri: str) -> Path | None:
        """A buffer that was never saved stands in the first folder, so that its imports work."""
        scheme, _, name, *_ = urlparse(uri)
        if scheme != "untitled":
            return _file_path(uri)
        if uri not in self._untitled:
            folder = next(iter(self._folders()), Path(tempfile.gettempdir()))
            name = f"unsaved {os.path.basename(unquote(name))}"
            self._untitled[uri] = folder / (name if is_notebook(name) else f"{name}.py")
        return self._untitled[uri]

    def _folders(self) -> list[Path]:
        uris = [folder.uri for folder in self.workspace.folders.values()]
        return list(filter(None, map(_file_path, uris or [self.workspace.root_uri or ""])))

    def _root(self, path: Path) -> Path | None:
        """The innermost of the editor's folders that holds a file."""
        roots = self._folders()
        return next((folder for folder in path.parents if folder in roots), None)


def _file_path(uri: str) -> Path | None:
    name = to_fs_path(uri)
    return Path(os.path.abspath(name)) if name else None
