"""Calls that wait for the terminal, in threads or awaitables that run at once."""

from collections.abc import Iterable, Iterator

from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Event, Interpreter
from wflint.evaluate.wording import where
from wflint.facts.actions import Action, Prompts
from wflint.frameworks.calls import actions
from wflint.frameworks.concurrency import Together


def prompts_among(vm: Interpreter, events: Iterable[Event]) -> tuple[Action, ...]:
    return actions(vm, (Moment(each, ()) for each in events if isinstance(each, OutsideCall)))


def prompts_together(vm: Interpreter) -> Iterator[Prompts]:
    for together in vm.noted(Together):
        arms = [(each.at.excerpt(30), prompts_among(vm, each.events)) for each in together.members]
        if vm.is_own(together.place) and any(prompts for _, prompts in arms):
            yield Prompts(where(vm, together.place), tuple(arms))
