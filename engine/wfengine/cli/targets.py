"""Finds and imports the workflow that a command names."""

import importlib
import importlib.util
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from wfengine.building import Workflow
from wfengine.errors import Refused
from wfengine.shape import CommitError, CommittedWorkflow, quoted

_MACHINERY = (Path(__file__).parents[1], Path(importlib.__file__).parent)


@dataclass(frozen=True)
class Target:
    """A workflow's place, in a form that means the same in any folder."""

    root: str
    module: str
    name: str
    file: str | None = None
    """Set if the target was given as a file."""

    @classmethod
    def parse(cls, text: str) -> "Target":
        place, _, name = text.rpartition(":")
        if not place or not name.isidentifier():
            raise Refused(f"a target is file.py:NAME or package.module:NAME, not {quoted(text)}")
        if not place.endswith(".py") and Path(place).name == place:
            return cls(str(Path.cwd()), place, name)
        file = Path(place).resolve()
        if file.suffix != ".py" or not file.is_file():
            raise Refused(f"there is no Python file {place}")
        module = file.parent if file.stem == "__init__" else file.with_suffix("")
        root = next(each for each in module.parents if not _is_package(each))
        # In a module's name, a dot would stand for a folder.
        parts = (part.replace(".", "-") for part in module.relative_to(root).parts)
        return cls(str(root), ".".join(parts), name, str(file))

    def value(self) -> Any:
        names = vars(self._import())
        if self.name not in names:
            raise Refused(f"{self._place} has no {quoted(self.name)}")
        return names[self.name]

    def load(self) -> CommittedWorkflow:
        names = vars(self._import())
        if self.name not in names:
            flows = [name for name, value in names.items() if isinstance(value, CommittedWorkflow)]
            raise Refused(
                f"{self._place} has no {quoted(self.name)}"
                f" (its workflows: {', '.join(flows) or 'none'})"
            )
        flow = names[self.name]
        if isinstance(flow, CommittedWorkflow):
            return flow
        fault = (
            "is not committed: call .commit() on it"
            if isinstance(flow, Workflow)
            else f"is a {type(flow).__name__}, not a workflow"
        )
        raise Refused(f"{quoted(self.name)} in {self._place} {fault}")

    @property
    def _place(self) -> str:
        return self.file or self.module

    def _import(self) -> ModuleType:
        if self.file and not Path(self.file).is_file():
            raise Refused(f"{self.file} is gone; say where the workflow is now with --target")
        if sys.path[:1] != [self.root]:
            sys.path.insert(0, self.root)
        try:
            if self.file and not _is_found_by_name(Path(self.file)):
                return _import_file(self.module, self.file)
            module = importlib.import_module(self.module)
        except (Exception, SystemExit) as error:
            raise Refused(f"{self._place} cannot be imported:\n{users_part(error)}") from None
        if self.file and Path(getattr(module, "__file__", None) or "").resolve() != Path(self.file):
            raise Refused(f"{self.file} has the name of another module, {self.module}; rename it")
        return module


def _is_package(folder: Path) -> bool:
    return "." not in folder.name and (folder / "__init__.py").is_file()


def _is_found_by_name(file: Path) -> bool:
    return "." not in (file.parent.name if file.stem == "__init__" else file.stem)


def _import_file(name: str, file: str) -> ModuleType:
    if getattr(sys.modules.get(name), "__file__", None) == file:  # It holds the deps too.
        return sys.modules[name]
    if package := name.rpartition(".")[0]:
        importlib.import_module(package)
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader, "a .py file always has a loader"
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def users_part(error: BaseException) -> str:
    """A traceback without the frames of the engine and of the import system."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<frozen ")
        and not any(map(Path(frame.filename).is_relative_to, _MACHINERY))
    ]
    summary = (
        [str(error)] if isinstance(error, CommitError) else traceback.format_exception_only(error)
    )
    return "".join([*traceback.format_list(frames), *summary]).rstrip()
