"""Why a file that was named has nothing to check."""

from pathlib import Path

from wflint.session.files import Files
from wflint.source.file import Unreadable, is_notebook


def why_not_python(path: Path, files: Files) -> str | None:
    """A file of any name may be a script, so its content decides."""
    if path.suffix in (".py", ".pyi", ".pyw"):
        return None
    try:
        text = files.source(str(path)).text
    except Unreadable as error:
        return str(error)
    if is_notebook(path.name):
        return None if text else "it has no cell of Python"

    import ast

    try:
        imports = any(
            isinstance(each, ast.Import | ast.ImportFrom) for each in ast.walk(ast.parse(text))
        )
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        imports = False
    return None if imports else "it is not a Python file or a notebook"
