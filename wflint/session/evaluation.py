"""Gets the facts of one file, in the form in which they are cached and sent between processes."""

from pathlib import Path
from typing import NamedTuple

from wflint.facts import Fact, Where
from wflint.facts.unknowns import UnreadableFile
from wflint.findings import Failure, Location
from wflint.session.codec import Encoded, encode
from wflint.session.inputs import Inputs
from wflint.session.program import RecordedProgram
from wflint.source.file import Unreadable
from wflint.source.limits import with_deep_stack


class Evaluated(NamedTuple):
    inputs: Inputs
    facts: tuple[Fact, ...]


def evaluate(program: RecordedProgram, path: str) -> Encoded | Failure:
    """An encoded `Evaluated`."""
    from wflint.extraction import facts_of

    def work() -> Encoded:
        try:
            facts = facts_of(program, path)
        except Unreadable as error:
            facts = (unreadable(path, str(error), error.line, error.column),)
        except RecursionError:
            facts = (unreadable(path, "it is nested too deeply"),)
        return encode(Evaluated(program.inputs, facts))

    try:
        return with_deep_stack(work)
    except Exception as error:
        return Failure.of(Path(path), error)


def unreadable(path: str, reason: str, line: int = 1, column: int = 1) -> Fact:
    at = Location(Path(path), line, column, line, column + 1)
    return UnreadableFile(Where(at, (), at.path), reason)
