"""Answers that a runner is given."""

import re
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, Template, Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts.conversations import Answering
from wflint.frameworks import describing
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.wfengine.model import Made

TABLE = Table()

_ID = re.compile(r"q-[0-9a-f]{16}")
_BY_ID = "have the client send the question's id, and answer with {question_id: answer}"


class Answered(NamedTuple):
    place: Place
    fact: Answering


def _answer(vm: Interpreter, call: Call, method: Unknown) -> Value:
    given = {
        **dict(zip(("flow", "run_id", "answers"), call.positional, strict=False)),
        **call.named,
    }
    answers = given.get("answers")
    is_a_runner = method.qualified_name.startswith("wfengine.") or isinstance(
        given.get("flow"), Made
    )
    if is_a_runner and isinstance(answers, Dict):
        place = unconditional_place(vm, call.sites.get("answers", call.sites.get(2, call.at)))
        is_by_path = any(map(_is_a_path, answers.slots))
        fact = Answering(where(vm, place), describing.situation(vm), is_by_path, _BY_ID)
        vm.events.append(Answered(place, fact))
    return MISSING


def _is_a_path(key: Value) -> bool:
    """What a client sends may be either, unless it is put into a longer text."""
    if isinstance(key, Template):
        return any("/" in each for each in key.literals)
    if isinstance(key, Unknown):
        return key.qualified_name.endswith(".path")
    return isinstance(key, str) and not _ID.fullmatch(key)


# A runner mostly comes from a caller, so its methods go by their arguments.
TABLE.update(dict.fromkeys(("*.answer", "*.answer_sync", "*.resume", "*.resume_sync"), _answer))
