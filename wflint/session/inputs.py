"""What a result was worked out from. It stays good while its questions get the same answers."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias, TypeVar

from wflint.discovery import is_excluded
from wflint.effects import NamedCalls
from wflint.errors import UsageError
from wflint.facts.versions import Version
from wflint.session.files import Files
from wflint.session.projects import Projects

Inputs: TypeAlias = tuple[tuple[tuple[str, ...], object], ...]
"""Each is the name of a method with its arguments, and what that returned."""

Answer = TypeVar("Answer")


def digests_in(inputs: Inputs) -> dict[str, object]:
    """Of the files that were read, by path."""
    return {words[0]: answer for (name, *words), answer in inputs if name == "digest"}


class Recorder:
    """A subclass has a method for each question, which passes its answer through `_noted`."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, ...], object] = {}

    @property
    def inputs(self) -> Inputs:
        return tuple(self._answers.items())

    def still_gives(self, inputs: Inputs) -> bool:
        return all(getattr(self, name)(*words) == answer for (name, *words), answer in inputs)

    def _noted(self, name: str, ask: Callable[..., Answer], *words: str) -> Answer:
        question = name, *words
        if question not in self._answers:
            self._answers[question] = ask(*words)
        return self._answers[question]  # type: ignore[return-value]


class Environment(Recorder):
    """All that a project's findings depend on, besides which files it has."""

    def __init__(self, files: Files, projects: Projects) -> None:
        super().__init__()
        self.files = files
        self._projects = projects

    def digest(self, path: str) -> str:
        return self._noted("digest", self.files.digest, path)

    def content(self, path: str) -> bytes | None:
        self.digest(path)
        return None if self.files.error(path) else self.files.encoded(path)

    def versions(self, folder: str, *packages: str) -> tuple[Version, ...]:
        return self._noted("versions", self._projects.versions, folder, *packages)

    def listing(self, folder: str) -> frozenset[str]:
        return self._noted("listing", self.files.listing, folder)

    def import_roots(self, folder: str) -> tuple[str, ...]:
        return self._noted("import_roots", self._projects.import_roots, folder)

    def modelled_folders(self, root: str) -> tuple[str, ...]:
        return self._noted("modelled_folders", self._projects.modelled_folders, root)

    def named_calls(self, path: str) -> NamedCalls:
        return self._noted("named_calls", self._named_calls, path)

    def _named_calls(self, path: str) -> NamedCalls:
        try:
            return self._projects.settings.for_file(Path(path)).named_calls
        except UsageError:  # They are reported if the folder is checked.
            return NamedCalls()

    def is_excluded(self, path: str, root: str) -> bool:
        return self._noted("is_excluded", self._is_excluded, path, root)

    def _is_excluded(self, path: str, root: str) -> bool:
        file = Path(path)
        top = root if file.is_relative_to(root) else self._projects.root(file)
        return is_excluded(file, Path(top), self._projects.settings)
