"""Spreads a program's blocks over files, and writes the imports that this takes."""

import itertools
import re
from dataclasses import dataclass

from tests.linter.agreement.settings import SETTINGS

_LIBRARY = {
    "contextlib": "suppress",
    "dataclasses": "dataclass field replace",
    "enum": "Enum StrEnum auto",
    "functools": "partial wraps",
    "pydantic": "BaseModel Field",
    "types": "SimpleNamespace",
    "typing": "NamedTuple",
    "wfengine": "AgentStep Questionnaire Workflow safe_key step",
}
_IMPORTS = [
    "from .{module} import {name}",
    "from app.{module} import {name}",
    "from .{module} import *",
    "from . import {module}\n{name} = {module}.{name}",
    "import app.{module}\n{name} = app.{module}.{name}",
]
_WORD = re.compile(r"\w+")
_NUMBERED = re.compile(r"(?<!['\w])[A-Za-z]+\d+\b")
_SETTING = re.compile("|".join(SETTINGS))


@dataclass(repr=False)
class Program:
    files: dict[str, str]
    main: str
    """The module to run."""
    settings: tuple[str, ...]

    def __repr__(self):
        return "".join(f"\n# {name}\n{text}" for name, text in self.files.items())


def lay_out(blocks, pick):
    """The files, and the name of the main module."""
    whole = "\n".join(blocks)
    settings = [SETTINGS[name].definition for name in dict.fromkeys(_SETTING.findall(whole))]
    if pick([True, False, True]):
        return {"flow.py": _with_library("\n".join([*settings, whole]))}, "flow"
    blocks = settings + blocks
    cuts = sorted({0, pick(range(len(blocks))), pick(range(len(blocks))), len(blocks)})
    folder = pick(["app", "src/app"])
    files = pick([{f"{folder}/__init__.py": ""}, {}])
    homes = {}
    for number, (start, end) in enumerate(itertools.pairwise(cuts)):
        module, text = f"part_{number}", "\n".join(blocks[start:end])
        names = dict.fromkeys(_NUMBERED.findall(text) + _SETTING.findall(text))
        imports = [
            pick(_IMPORTS).format(module=homes[name], name=name) for name in names if name in homes
        ]
        if number == 0 and len(cuts) == 4 and pick([False, True]):
            imports.append("import app.cycle")
            files[f"{folder}/cycle.py"] = "import app.part_0\n"
        # A later file takes each name from the last that used it, which makes re-exports.
        homes |= dict.fromkeys(names, module)
        files[f"{folder}/{module}.py"] = _with_library("\n".join([*imports, text]))
    earlier = "".join(f"import app.part_{each}\n" for each in range(number))
    files[f"{folder}/{module}.py"] = earlier + files[f"{folder}/{module}.py"]
    return files, f"app.{module}"


def _with_library(text):
    words = set(_WORD.findall(text))
    lines = [f"import {module}" for module in ("os", "outside", "sys") if module in words]
    for module, names in _LIBRARY.items():
        if used := [name for name in names.split() if name in words]:
            lines.append(f"from {module} import {', '.join(used)}")
    return "\n".join([*lines, text, ""])
