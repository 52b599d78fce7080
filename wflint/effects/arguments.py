"""What a call's arguments say about its effect: the SQL, the HTTP method, the mode of a file."""

import re
from typing import NamedTuple

from wflint.effects import NO_EFFECT, Effect, effect_of
from wflint.effects.table import (
    ACTING_COMMANDS,
    ADDING_OPERATORS,
    DRY_RUNS,
    IDEMPOTENCY_KEYS,
    LOGGING_ENDPOINTS,
    PROGRESS_WORDS,
    READING_COMMANDS,
    READING_ENDPOINTS,
    TRYING_OPTIONS,
    WRITING_ENDPOINTS,
)

_OF_FILES = ("os.remove", "os.unlink", "shutil.rmtree")
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
_UPSERT = re.compile(r"\bon[ _](conflict|duplicate)|\binsert (or )?(ignore|replace)|\bnot exists")
_INSERT = re.compile(r"^(insert|create \(|copy )|\binsert into\b|\.insert\(\)")
_ADDS_TO_ITSELF = re.compile(r"\b(\w+) ?= ?(\w+\.)?\1 ?(\+|-|\*|\|\|)")
_CHANGES = re.compile(r"^(alter|delete|drop|merge|replace|truncate|update)\b|\.(delete|update)\(\)")
_READS = re.compile(r"^(describe|explain|match|select|show|with)\b|\.select\(\)")
_PREPARES = re.compile(r"^(begin|create|pragma|set|use)\b")
_LOG_FILE = re.compile(r"(?<![a-z])(logs?|traces?)(?![a-z])", re.IGNORECASE)
_LOG_TABLE = re.compile(r"\binto (?!\w*audit)(\w+_)?(logs?|metrics|traces?)\b")
_SENDS = re.compile(r"a?(post|publish|put|send|xadd|[lr]push)(_\w+)?")
_MUTATION = re.compile(r"\s*mutation\b")
_LOGS = Effect("log", "logs")
_PLURAL = re.compile(r"[\w-]+[^isu]s")
_APPENDS = re.compile(r"a[bt+]*")
_REPLACES = re.compile(r"[wx][bt+]*")


class Arguments(NamedTuple):
    texts: tuple[str, ...] = ()
    """The strings among them, with `{}` for what is not known, or the call that makes one."""
    keywords: frozenset[str] = frozenset()
    """Their names and the keys of the dicts among them, if the value is set and stays the same."""
    is_empty: bool = False
    labels: tuple[str, ...] = ()
    """What the messages among them give as their kind."""
    is_reply_read: bool = False
    """The code goes on to read the body of what the call gives."""
    query: str = ""
    """The text under the key `query` of a dict among them."""


def settled(effect: Effect, name: str, arguments: Arguments) -> Effect:
    method = name.rpartition(".")[2]
    if name.startswith(_OF_FILES) and _is_temporary(arguments):
        return NO_EFFECT
    match effect.kind:
        case "statement":
            effect = _of_statement(effect, arguments)
        case "request":
            effect = _of_request(effect, method, arguments)
        case "open":
            effect = _of_opening(effect, arguments)
        # As in `call_tool("web_search", ...)`.
        case "unclear" if method.startswith(("call_", "exec")):
            named = (effect_of(f".{text}") for text in arguments.texts if text.isidentifier())
            effect = next((each for each in named if each.kind != "none"), effect)
        case "command":
            effect = _of_command(effect, arguments)
        case "overwrite" if _adds_to_what_is_there(method, arguments):
            effect = effect._replace(kind="write")
    if effect.changes_something and arguments.keywords & DRY_RUNS:
        return NO_EFFECT
    if effect.kind not in ("write", "unclear"):
        return effect
    if _SENDS.fullmatch(method) and _tells_of_progress(arguments):
        return _LOGS
    if any(map(_is_idempotency_key, arguments.keywords)):
        return effect._replace(kind="overwrite")
    return effect


def _adds_to_what_is_there(method: str, arguments: Arguments) -> bool:
    is_appended = method in ("to_csv", "to_sql") and not {"a", "append"}.isdisjoint(arguments.texts)
    is_a_log = any(map(_LOG_FILE.search, arguments.texts))
    return bool(arguments.keywords & ADDING_OPERATORS) or (is_appended and not is_a_log)


def _is_temporary(arguments: Arguments) -> bool:
    return bool(arguments.texts) and all(each.startswith("tempfile.") for each in arguments.texts)


def _tells_of_progress(arguments: Arguments) -> bool:
    """A message without a label may have its kind, or its channel, as an argument."""
    labels = arguments.labels or [each for each in arguments.texts if each.isidentifier()]
    return any(PROGRESS_WORDS.intersection(re.split(r"[\W_]", each.lower())) for each in labels)


def _is_idempotency_key(keyword: str) -> bool:
    plain = re.sub(r"[-_]", "", keyword.lower())
    return plain == "upsert" or any(each in plain for each in IDEMPOTENCY_KEYS)


def _of_statement(effect: Effect, arguments: Arguments) -> Effect:
    if arguments.is_empty:  # It sends what the calls before it in the chain have built.
        return NO_EFFECT
    text = " ".join(_COMMENT.sub(" ", "".join(arguments.texts[:1])).lower().split())
    if _LOG_TABLE.search(text):
        return _LOGS
    if _UPSERT.search(text) and _INSERT.search(text):
        return Effect("overwrite", effect.does)
    if _INSERT.search(text) or (text.startswith("update") and _ADDS_TO_ITSELF.search(text)):
        return Effect("write", effect.does)
    if _READS.search(text):
        return Effect("read", "reads a database")
    if _CHANGES.search(text):
        return Effect("overwrite", effect.does)
    return NO_EFFECT if _PREPARES.search(text) else Effect("unclear", "runs a statement", True)


def _of_command(effect: Effect, arguments: Arguments) -> Effect:
    words = {word.partition("=")[0] for text in arguments.texts for word in text.split()}
    only_reads = words & READING_COMMANDS and not words & ACTING_COMMANDS
    return effect._replace(kind="read" if only_reads or words & TRYING_OPTIONS else "write")


def _of_request(effect: Effect, method: str, arguments: Arguments) -> Effect:
    if method == "urlopen":
        writes = "data" in arguments.keywords or "POST" in arguments.texts
    elif method in ("request", "stream"):
        if not {"DELETE", "PATCH", "PUT"}.isdisjoint(map(str.upper, arguments.texts)):
            return effect._replace(kind="unclear")
        writes = "POST" in map(str.upper, arguments.texts)
    else:
        writes = True
    endpoints = {text.partition("?")[0].rstrip("/").rpartition("/")[2] for text in arguments.texts}
    endpoints = {each.removeprefix("_") for each in endpoints}
    if "completions" in endpoints:
        return Effect("model", "calls a model")
    if any(LOGGING_ENDPOINTS.intersection(_steps(text)) for text in arguments.texts):
        return _LOGS
    if mutation := _MUTATION.match(arguments.query):
        return effect._replace(kind="write" if "create" in mutation.string.lower() else "unclear")
    if not writes or endpoints & READING_ENDPOINTS:
        return Effect("fetch", "fetches live data")
    # Many services take a question or a login by POST. A request that only acts needs no reply.
    steps = (step.lower() for text in arguments.texts for step in _steps(text))
    words = {word.removesuffix("s") for step in steps for word in step.split(".")}
    is_a_collection = any(_PLURAL.fullmatch(each) for each in endpoints)
    is_seen_to_act = not arguments.is_reply_read or is_a_collection or words & WRITING_ENDPOINTS
    return effect._replace(kind="write" if is_seen_to_act else "unclear")


def _steps(address: str) -> list[str]:
    return address.partition("?")[0].split("/")[1:]


def _of_opening(effect: Effect, arguments: Arguments) -> Effect:
    if any(map(_LOG_FILE.search, arguments.texts)):
        return _LOGS
    if any(map(_APPENDS.fullmatch, arguments.texts)):
        return Effect("write", effect.does)
    is_written = any(map(_REPLACES.fullmatch, arguments.texts))
    return Effect("overwrite", "writes a file") if is_written else NO_EFFECT
