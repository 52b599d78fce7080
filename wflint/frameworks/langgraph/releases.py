"""What a file's imports tell of the release of LangGraph that it is written for."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.modules import body_of
from wflint.facts import Where
from wflint.facts.versions import Version
from wflint.source import syntax

_GONE_IN_0_2 = "langgraph.checkpoint.aiosqlite"


def implied_versions(vm: Interpreter) -> Iterator[Version]:
    path = vm.entry_site.file.path
    for each in body_of(vm, str(path)):
        if isinstance(each, syntax.Import) and each.module == _GONE_IN_0_2:
            yield Version(Where(each.at.location(), (), path), path, "langgraph", "<0.2", (0, 2, 0))
