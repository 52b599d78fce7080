"""What a hover says of a step: where it is used, where it is isolated, and what it writes."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from wflint.errors import UsageError
from wflint.outline import Outline, Part, outermost
from wflint.server.markup import Markup
from wflint.session import Session

_MAX_FILES = 50
_MAX_USES = 20
_UNKNOWN_PIECE = "{...}"
_KINDS = {"agent": "agent step", "step": "function step"}


class StepHover:
    """The text about one step."""

    def __init__(self, session: Session, markup: Markup) -> None:
        self._session = session
        self._markup = markup

    def text(self, step: Part, path: Path, own: Outline) -> str:
        """`own` is the outline of `path`, the file that mentions the step."""
        home = step.location.path if step.location else path
        others = [each for each in self._importers(home, path) if each != path]
        workflows = list(own.workflows)
        for other in others[:_MAX_FILES]:
            with contextlib.suppress(UsageError):  # Another project's settings are its own affair.
                workflows += self._session.outline(other).workflows
        uses = list(dict.fromkeys(self._uses(step, workflows)))
        blocks = [f"{_KINDS.get(step.kind, step.kind)} {self._markup.literal(step.name)}"]
        if step.pauses:
            blocks[0] += f", which pauses for: {', '.join(step.pauses)}"
        if uses:
            blocks += ["Used in:", "\n".join(uses[:_MAX_USES])]
        else:
            blocks += ["No workflow was found that uses it.", "\n".join(self._facts(step))]
        if len(uses) > _MAX_USES:
            blocks.append(f"And in {len(uses) - _MAX_USES} more places.")
        if len(others) > _MAX_FILES:
            blocks.append(f"{len(others) - _MAX_FILES} more files that may use it were not read.")
        return "\n\n".join(filter(None, blocks))

    def _uses(self, step: Part, workflows: list[Part]) -> Iterator[str]:
        for workflow in outermost(workflows):
            for part in workflow.with_descendants():
                if _is_use_of(step, part):
                    name = self._markup.literal(f"{workflow.name}/{part.path}")
                    facts = (f"  {fact}" for fact in self._facts(part))
                    place = f" at {self._markup.place(part.placed_at)}" if part.placed_at else ""
                    yield "\n".join([f"- {name}{place}", *facts])

    def _facts(self, part: Part) -> Iterator[str]:
        if part.isolated:
            yield f"- isolated: {self._markup.escaped(part.isolated)}"
        if part.conversation:
            yield f"- writes {self._markup.escaped(part.conversation)}"

    def _importers(self, home: Path, asked_in: Path) -> list[Path]:
        """`home` and a superset of the files whose imports lead to it, nearest first."""
        importers: defaultdict[str, list[str]] = defaultdict(list)
        for importer, modules in sorted(self._session.imports(asked_in).items()):
            for module in modules:
                importers[module].append(importer)
        found = [str(home)]
        seen = set(found)
        for path in found:
            found += (each for each in importers[path] if each not in seen)
            seen.update(importers[path])
        return list(map(Path, found))


def _is_use_of(step: Part, part: Part) -> bool:
    """In a factory that only other files call, a step is open where they fill it in."""
    return (
        (part.location, part.kind) == (step.location, step.kind)
        and (_UNKNOWN_PIECE in step.name or step.name == (part.made_as or part.name))
        and (step.key is None or _UNKNOWN_PIECE in step.key or step.key == part.key)
    )
