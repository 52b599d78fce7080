"""Answers the client's messages, and tells it of findings when they change."""

import asyncio
import gc
import os
import traceback
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from wflint import __version__
from wflint.errors import UsageError
from wflint.findings import Finding, distinct
from wflint.server.hover import Hover
from wflint.server.suppression import noqa_fixes
from wflint.server.wire import Wire
from wflint.server.workspace import Checked, Workspace
from wflint.session import Cache
from wflint.text import printable

DEBOUNCE_SECONDS = 0.05
_POLL_SECONDS = 0.5


class Server(LanguageServer):
    """Everything runs on the event loop, so no answer can be about an older text."""

    def __init__(self, rule_pages: Path, cache: Cache) -> None:
        # pygls's incremental sync corrupts a buffer that holds a form feed.
        super().__init__("wflint", __version__, types.TextDocumentSyncKind.Full)
        self.was_shut_down = False
        self._rule_pages = rule_pages
        self._files = Workspace(cache)
        self._uris: dict[Path, str] = {}
        self._checked: dict[Path, Checked] = {}
        self._published: dict[Path, tuple[int | None, list[types.Diagnostic]]] = {}
        self._complaints: dict[Path, str] = {}
        self._timer: asyncio.TimerHandle | None = None

        quick_fixes = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
        self.feature(types.TEXT_DOCUMENT_DID_OPEN)(lambda params: self._open(params))
        self.feature(types.TEXT_DOCUMENT_DID_CHANGE)(lambda params: self._change(params))
        self.feature(types.TEXT_DOCUMENT_DID_CLOSE)(lambda params: self._close(params))
        self.feature(types.TEXT_DOCUMENT_HOVER)(lambda params: self._hover(params))
        self.feature(types.TEXT_DOCUMENT_CODE_ACTION, quick_fixes)(lambda params: self._fix(params))
        self.feature(types.SHUTDOWN)(lambda params: self._stop())

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        path = _path(document.uri)
        if path and (path.suffix == ".py" or document.language_id == "python"):
            self._uris[path] = document.uri
            self._files.edit(path, document.text)
            self._work_in(DEBOUNCE_SECONDS)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        if path := self._open_path(uri):
            self._files.edit(path, self.workspace.get_text_document(uri).source)
            self._work_in(DEBOUNCE_SECONDS)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        if path := self._open_path(params.text_document.uri):
            self._files.close(path)
            for by_path in (self._checked, self._published, self._complaints):
                by_path.pop(path, None)
            cleared = types.PublishDiagnosticsParams(self._uris.pop(path), [])
            self.text_document_publish_diagnostics(cleared)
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
        self._files.notice_disk()  # An edit to a file that has since changed would damage it.
        if path in self._files.stale:
            self._check(path)
        checked = self._checked[path]
        wire = self._wire(checked)
        asked = range(params.range.start.line + 1, params.range.end.line + 2)
        diagnostics = {
            fix: wire.diagnostic(finding, self._rule_pages)
            for finding in checked.findings
            if finding.location.path == path
            if finding.location.line < asked.stop and finding.location.end_line >= asked.start
            for fix in (*finding.fixes, *noqa_fixes(finding, wire.lines(path)))
        }
        return [wire.action(fix, diagnostic, path) for fix, diagnostic in diagnostics.items()]

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        path = self._open_path(params.text_document.uri)
        if path is None:
            return None
        self._files.notice_disk()
        session = self._files.session()
        try:
            outline = session.outline(path)
        except UsageError:  # The next check tells the user.
            return None
        wire = self._wire(Checked([], session.lines))
        spans = ((wire.range(at), step) for at, step in outline.mentions)
        under = [(span, step) for span, step in spans if span.start <= params.position < span.end]
        if not under:
            return None
        span, step = max(under, key=lambda each: each[0].start)
        kind = self._hover_format()
        hover = Hover(
            session, self._root(path) or path.parent, is_markdown=kind == types.MarkupKind.Markdown
        )
        text = hover.text(step, path, outline)
        return types.Hover(types.MarkupContent(kind, text), span)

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
        if self._files.stale:
            self._check(self._files.stale[0])
            if not self._files.stale:
                self._publish_closed()
                gc.collect()  # Now, while nobody waits.
        self._work_in(0.001 if self._files.stale else _POLL_SECONDS)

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
        version = self.workspace.get_text_document(self._uris[path]).version
        self._publish(path, version, checked.findings, self._wire(checked))

    def _publish_closed(self) -> None:
        """An open file may take part in a fault whose line to change is in a closed one."""
        findings = distinct(each for checked in self._checked.values() for each in checked.findings)
        wire = self._wire(Checked([], self._files.session().lines))
        for path in {*self._published, *(each.location.path for each in findings)} - {*self._uris}:
            self._publish(path, None, findings, wire)

    def _publish(
        self, path: Path, version: int | None, findings: list[Finding], wire: Wire
    ) -> None:
        own = (each for each in findings if each.location.path == path)
        diagnostics = [wire.diagnostic(each, self._rule_pages) for each in own]
        if self._published.get(path) != (version, diagnostics):
            self._published[path] = version, diagnostics
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(wire.uri(path), diagnostics, version)
            )

    def _complain(self, path: Path, complaint: str) -> None:
        """Once, however many files and keystrokes run into it."""
        if complaint not in self._complaints.values():
            message = printable(f"wflint: {complaint}")
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))
        self._complaints[path] = complaint

    def _wire(self, checked: Checked) -> Wire:
        return Wire(self.workspace.position_codec, self._uris, self._files.buffers, checked.lines)

    def _open_path(self, uri: str) -> Path | None:
        path = _path(uri)
        return path if path in self._uris else None

    def _root(self, path: Path) -> Path | None:
        """The innermost of the editor's folders that holds a file."""
        uris = [folder.uri for folder in self.workspace.folders.values()]
        roots = {_path(uri) for uri in uris or [self.workspace.root_uri or ""]}
        return next((folder for folder in path.parents if folder in roots), None)


def _path(uri: str) -> Path | None:
    name = to_fs_path(uri)
    return Path(os.path.abspath(name)) if name else None
