"""Notebooks, from the search for files to each format and the editor."""

import asyncio
import json

from lsprotocol import types

from tests.linter.server.editor import editor_in
from tests.linter.support import write

SET_UP = "%pip install langgraph\nfrom langgraph.types import interrupt"
ASK = """\
def ask(state):
    try:
        return {"answer": interrupt("Ship it?")}
    except Exception:
        return {"answer": "yes"}
"""


def notebook(*sources, language="python", indent=1):
    """Its first cell is prose."""
    cells = [{"cell_type": "markdown", "source": ["# Demo\n", "Prose."]}]
    cells += ({"cell_type": "code", "source": each.splitlines(True)} for each in sources)
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}, indent=indent)


def test_a_finding_is_shown_by_cell_and_line(project, wflint, check):
    write(project, {"demo.ipynb": notebook(SET_UP, ASK)})
    assert check().out.startswith("demo.ipynb:cell 3:4:5: AWF501 ")
    full = wflint("check").out
    assert "--> demo.ipynb:cell 3:4:5\n  |\n4 |     except Exception:\n" in full
    [finding] = json.loads(wflint("check", "--format=json").out)
    assert (finding["cell"], finding["line"], finding["end_line"]) == (3, 4, 4)
    assert (finding["related"][0]["cell"], finding["related"][0]["line"]) == (3, 3)


def test_a_code_host_gets_the_line_of_the_file_and_is_told_the_cell(project, wflint):
    text = notebook(SET_UP, ASK)
    write(project, {"demo.ipynb": text})
    [line] = [n for n, each in enumerate(text.split("\n"), start=1) if "except" in each]
    github = wflint("check", "--format=github").out
    assert f",line={line}," in github
    assert "::demo.ipynb:cell 3:4:5: AWF501" in github
    [entry] = json.loads(wflint("check", "--format=gitlab").out)
    assert entry["location"]["lines"]["begin"] == line
    assert entry["description"].startswith("AWF501: cell 3, line 4: ")
    [result] = json.loads(wflint("check", "--format=sarif").out)["runs"][0]["results"]
    [place] = result["locations"]
    assert place["physicalLocation"]["region"]["startLine"] == line
    assert place["properties"] == {"cell": 3, "line": 4, "column": 5}


def test_noqa_works_in_a_cell(project, check):
    silenced = ASK.replace("Exception:", "Exception:  # noqa: AWF501")
    write(project, {"demo.ipynb": notebook(SET_UP, silenced)})
    assert check() == (0, "", "")


def test_a_notebook_on_one_line_imports_the_projects_modules(project, check):
    helper = "from langgraph.types import interrupt\nconfirm = lambda text: interrupt(text)\n"
    cells = "import os\nfrom helpers import confirm", ASK.replace("interrupt", "confirm")
    write(project, {"demo.ipynb": notebook(*cells, indent=None), "helpers.py": helper})
    assert check().out.startswith("demo.ipynb:cell 3:4:5: AWF501 ")


def test_a_broken_notebook_is_a_finding_if_it_may_hold_a_workflow(project, check):
    files = {"cut.ipynb": notebook(SET_UP, ASK)[:-20], "typo.ipynb": notebook(SET_UP, "\nx = = 1")}
    write(project, {**files, "empty.ipynb": ""})
    cut, typo = check().out.splitlines()
    assert cut.startswith("cut.ipynb:1:1: AWF001 the file cannot be checked: it is not a notebook")
    assert typo.startswith("typo.ipynb:cell 3:2:5: AWF001")


def test_the_server_reports_and_fixes_in_cells(project):
    uri = (project / "demo.ipynb").as_uri()
    first, second = (f"vscode-notebook-cell:{project}/demo.ipynb#{n}" for n in "ab")

    async def run():
        async with editor_in(project) as editor:
            client, shown = editor.client, editor.client.diagnostics
            cells = [types.NotebookCell(types.NotebookCellKind.Code, at) for at in (first, second)]
            client.notebook_document_did_open(
                types.DidOpenNotebookDocumentParams(
                    types.NotebookDocument(uri, "jupyter-notebook", 1, cells),
                    [
                        types.TextDocumentItem(first, "python", 1, SET_UP),
                        types.TextDocumentItem(second, "python", 1, ASK),
                    ],
                )
            )
            await editor.until(lambda: shown.get(second))
            [diagnostic] = shown[second]
            assert (diagnostic.range.start, list(shown[first])) == (types.Position(3, 4), [])

            action, _ = await client.text_document_code_action_async(
                types.CodeActionParams(
                    types.TextDocumentIdentifier(second),
                    diagnostic.range,
                    types.CodeActionContext([diagnostic]),
                )
            )
            # As VS Code sends them: ranges, whatever the server asked for.
            changes = [
                types.NotebookDocumentCellContentChanges(
                    types.VersionedTextDocumentIdentifier(2, cell),
                    [types.TextDocumentContentChangePartial(e.range, e.new_text) for e in edits],
                )
                for cell, edits in action.edit.changes.items()
            ]
            assert {each.document.uri for each in changes} == {first, second}
            client.notebook_document_did_change(
                types.DidChangeNotebookDocumentParams(
                    types.VersionedNotebookDocumentIdentifier(2, uri),
                    types.NotebookDocumentChangeEvent(
                        cells=types.NotebookDocumentCellChanges(text_content=changes)
                    ),
                )
            )
            await editor.until(lambda: not shown[second])
            hover = await client.text_document_hover_async(
                types.HoverParams(types.TextDocumentIdentifier(second), types.Position(2, 28))
            )
            assert "Pause" in hover.contents.value

            [as_script] = await editor.type("script.ipynb", f"{SET_UP}\n{ASK}")
            assert as_script.range.start == types.Position(5, 4)

    asyncio.run(run())
