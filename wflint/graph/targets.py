"""The workflows of a file, a folder or a langgraph.json."""

from pathlib import Path

from wflint.errors import UsageError
from wflint.outline import Outline, Part, outermost
from wflint.session import Session, langgraph_json


def outline_at(session: Session, path: Path, name: str | None) -> tuple[list[Path], Outline]:
    """Also the files that it is of. `name` may be that of a factory."""
    asked = [name] if name and name.isidentifier() else []
    if path.is_dir():
        return _of_folder(session, path, asked)
    if path.name == langgraph_json.NAME:
        return _of_platform(session, path)
    return [path], session.outline(path, asked)


def _of_folder(session: Session, folder: Path, asked: list[str]) -> tuple[list[Path], Outline]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"{error.filename}: {error.strerror}")

    files = session.find_files([str(folder)], refuse)
    outlines = [session.outline(each, asked) for each in files if session.may_hold_workflows(each)]
    # One that a variable names is told from the same one as its factory makes it.
    workflows = [part for each in outlines for part in each.workflows]
    named = {part.identity(): part for part in reversed(workflows) if not part.is_nameless_graph}
    return files, Outline(
        outermost(named.get(part.identity(), part) for part in workflows),
        tuple(pair for each in outlines for pair in each.variables),
        asked_for=tuple(pair for each in outlines for pair in each.asked_for),
    )


def _of_platform(session: Session, config: Path) -> tuple[list[Path], Outline]:
    """Each graph goes by the name that clients call it."""
    served = session.served(config)
    graphs: list[tuple[str, Part]] = []
    for where, path, variable, graph_id in served:
        parts = [part for _, part in session.outline(path, [variable]).asked_for]
        lost = Part("graph", "", "", where.at, unknown=f"`{variable}` is not known from source")
        graphs += ((graph_id, part._replace(name=graph_id)) for part in parts or [lost])
    files = list(dict.fromkeys(each.path for each in served))
    return files, Outline(tuple(dict.fromkeys(part for _, part in graphs)), tuple(graphs))
