import re
from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.conversations import KeyGiven
from wflint.facts.values import Constant, Data, Text, options
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import ADK, STRANDS, older_than


def check(facts: Facts) -> Iterator[Fault]:
    for given in facts.of(KeyGiven):
        if given.since and older_than(facts, given.where, given.since):
            continue
        found = (re.search(given.refused, text) for text in _known_parts(given.key))
        if match := next(filter(None, found), None):
            refused = quoted(match[0])
            yield Fault(
                f"this {given.key_name} contains {refused}, which the framework refuses",
                given.where,
                "raises ValueError",
                help=f'join its parts with something other than {refused}, such as "--"',
            )
        elif isinstance(given.key, Constant) and given.key.value in given.reserved:
            message = f"the framework refuses {quoted(str(given.key.value))} as a {given.key_name}"
            yield Fault(message, given.where, "raises ValueError")


def _known_parts(key: Data) -> Iterator[str]:
    for option in options(key):
        for part in option.parts if isinstance(option, Text) else (option,):
            if isinstance(part, Constant) and isinstance(part.value, str):
                yield part.value


RULE = Rule(
    code="AWF811",
    name="invalid-session-key",
    what="""
        The id of a session or an agent contains something that the framework refuses.

        Strands makes paths of these ids, and refuses one that contains `/`. Its snapshot manager
        also refuses a blank id, `.` and `..`. ADK's `VertexAiSessionService` takes only ASCII
        letters, digits, `_` and `-`. Only the parts of an id that the source shows are judged. A
        project that keeps strands-agents below 1.5 is left alone.
    """,
    why="""
        The call raises `ValueError`, often not until the first real user's request.
    """,
    example="""
        from strands.session import FileSessionManager


        def session_of(tenant, user):
            return FileSessionManager(f"{tenant}/{user}")
    """,
    instead="""
        from strands.session import FileSessionManager


        def session_of(tenant, user):
            return FileSessionManager(f"{tenant}--{user}")
    """,
    help="leave out what the framework refuses",
    seen_on=f"{ADK} and {STRANDS}",
    check=check,
    blames_caller=False,
)
