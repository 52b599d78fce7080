"""VS Code sends the edits of a notebook's cells as ranges, even to a server that asks for whole
texts. pygls would then take the inserted text for the whole cell."""

import itertools
from collections.abc import Generator
from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol, lsp_method

from wflint.server.wire import LINE_END


class CellEditsProtocol(LanguageServerProtocol):
    @lsp_method(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def lsp_notebook_document__did_change(
        self, params: types.DidChangeNotebookDocumentParams
    ) -> Generator[Any, Any, None]:
        cells = params.change.cells or types.NotebookDocumentCellChanges()
        opened = cells.structure.did_open if cells.structure else None
        texts = {each.uri: each.text for each in opened or ()}
        for cell in cells.text_content or ():
            uri = cell.document.uri
            if uri not in texts:
                texts[uri] = self.workspace.get_text_document(uri).source
            for change in cell.changes:
                texts[uri] = self._changed(texts[uri], change)
            cell.changes = [types.TextDocumentContentChangeWholeDocument(texts[uri])]
        yield from super().lsp_notebook_document__did_change(params)

    def _changed(self, text: str, change: types.TextDocumentContentChangeEvent) -> str:
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return change.text
        starts = [0, *(each.end() for each in LINE_END.finditer(text)), len(text)]
        lines = [text[start:end] for start, end in itertools.pairwise(starts)]
        span = self.workspace.position_codec.range_from_client_units(lines, change.range)
        start, end = (starts[each.line] + each.character for each in (span.start, span.end))
        return text[:start] + change.text + text[end:]
