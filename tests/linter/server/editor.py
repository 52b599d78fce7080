"""An editor made of pytest-lsp's client and a real `wflint server`."""

import asyncio
import contextlib
import re
import sys

from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@contextlib.asynccontextmanager
async def editor_in(root, encoding="utf-16"):
    client = await ClientServerConfig([sys.executable, "-m", "wflint", "server"]).start()
    capabilities = client_capabilities("visual-studio-code")
    capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
    await client.initialize_session(types.InitializeParams(capabilities, root_uri=root.as_uri()))
    try:
        yield Editor(client, root, encoding)
    finally:
        await client.shutdown_session()
        await client.stop()


class Editor:
    def __init__(self, client, root, encoding):
        self.client = client
        self.root = root
        self.texts = {}
        self._codec, self._unit = _CODECS[encoding]
        self._version = 0

    def uri(self, name):
        return name if name.startswith("untitled:") else (self.root / name).as_uri()

    def move_to(self, root):
        """Close every file, and make a new folder the workspace."""
        for uri in self.texts:
            closed = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
            self.client.text_document_did_close(closed)
        self.texts.clear()
        self.client.messages.clear()
        root.mkdir()
        added, removed = ([types.WorkspaceFolder(each.as_uri(), "")] for each in (root, self.root))
        event = types.WorkspaceFoldersChangeEvent(added, removed)
        self.root = root
        self.client.workspace_did_change_workspace_folders(
            types.DidChangeWorkspaceFoldersParams(event)
        )

    async def type(self, name, text):
        """Open a file with `text`, or change it to that; returns its diagnostics."""
        uri = self.uri(name)
        self._version += 1
        if uri in self.texts:
            document = types.VersionedTextDocumentIdentifier(self._version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(uri, "python", self._version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[uri] = text
        self.client.diagnostics.pop(uri, None)
        await self.until(lambda: uri in self.client.diagnostics)
        return list(self.client.diagnostics[uri])

    async def open(self, name):
        return await self.type(name, (self.root / name).read_bytes().decode())

    def close(self, name):
        del self.texts[self.uri(name)]
        document = types.TextDocumentIdentifier(self.uri(name))
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    async def close_and_wait(self, name):
        """Also until the server has sent all that closing makes it send."""
        self.close(name)
        await self.client.text_document_hover_async(
            types.HoverParams(types.TextDocumentIdentifier(self.uri(name)), types.Position(0, 0))
        )

    async def shows(self, name, codes):
        """Wait until a file has diagnostics with just these codes, or fail."""
        shown, uri = self.client.diagnostics, self.uri(name)
        await self.until(lambda: uri in shown and [each.code for each in shown[uri]] == codes)

    async def actions(self, name, diagnostic):
        params = types.CodeActionParams(
            types.TextDocumentIdentifier(self.uri(name)),
            diagnostic.range,
            types.CodeActionContext([diagnostic]),
        )
        return {a.title: a for a in await self.client.text_document_code_action_async(params)}

    def applied(self, action):
        """The text of the one open file that an action edits, after it."""
        [(uri, edits)] = action.edit.changes.items()
        text = self.texts[uri]
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            start, end = (self._offset(uri, at) for at in (edit.range.start, edit.range.end))
            text = text[:start] + edit.new_text + text[end:]
        return text

    def covered(self, name, span):
        uri = self.uri(name)
        return self.texts[uri][self._offset(uri, span.start) : self._offset(uri, span.end)]

    async def hover(self, name, word):
        """The hover on the last `word` in a file of plain ASCII."""
        before = self.texts[self.uri(name)].rpartition(word)[0].split("\n")
        params = types.HoverParams(
            types.TextDocumentIdentifier(self.uri(name)),
            types.Position(len(before) - 1, len(before[-1])),
        )
        hover = await self.client.text_document_hover_async(params)
        return hover and hover.contents.value

    def _offset(self, uri, position):
        text = self.texts[uri]
        start = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))][position.line]
        units = text[start:].encode(self._codec)[: position.character * self._unit]
        return start + len(units.decode(self._codec))

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.005)
