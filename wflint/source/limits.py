"""Guards libcst, whose native code overflows its stack without a word."""

import re
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from wflint.source.tokens import TOKEN

MAX_BRACKETS = 200  # CPython's own limit.
MAX_EXPRESSION_TOKENS = 20_000

_STACK_BYTES = 255 * 2**20  # Reserved, not used. Windows allows less than 256 MiB.
_RECURSION_LIMIT = 30_000
_SLOTS_OF_THE_FIRST_FRAME = 2**17

_WORD_OR_SIGN = re.compile(r"\w+|\S")

Result = TypeVar("Result")


def fits_libcst(text: str, *, are_strings_shallow: bool = False) -> bool:
    """Whether the text cannot nest too deeply. It need not be Python."""
    if len(text) <= MAX_EXPRESSION_TOKENS and sum(map(text.count, "([{")) <= MAX_BRACKETS:
        return True
    outer: list[int] = []
    run = 0  # Tokens since the last separator, which bounds the depth of the tree there.
    strings_are_known = True
    for match in TOKEN.finditer(text):
        token = match[0]
        size = 1
        if token in "([{":
            outer.append(run)
        elif token in ")]}":
            run = outer.pop() if outer else 0
        elif token in ",;" or (token == "\n" and not outer):
            run = outer[-1] if outer else 0
        elif (match["prefix"] or not strings_are_known) and not are_strings_shallow:
            # An f-string may be all code. If it reuses its quotes in a field, so may what follows.
            size = len(_WORD_OR_SIGN.findall(token))
            strings_are_known &= token.count("{") <= token.count("}")
        run += size
        if len(outer) > MAX_BRACKETS or run > MAX_EXPRESSION_TOKENS:
            return False
    return True


def with_deep_stack(work: Callable[[], Result]) -> Result:
    """Runs `work` with the stack that a file within the limits may need."""
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    # CPython maps and unmaps memory for frames 16 KiB at a time, which costs a recursive evaluator
    # a twentieth of its time. For one huge frame it maps twice the need, and the rest fit in that.
    run.__code__ = run.__code__.replace(co_stacksize=_SLOTS_OF_THE_FIRST_FRAME)
    # A daemon, unlike an executor's thread, lets Ctrl-C end the process at once.
    thread = threading.Thread(target=run, daemon=True)
    stack_size, recursion_limit = threading.stack_size(_STACK_BYTES), sys.getrecursionlimit()
    sys.setrecursionlimit(max(recursion_limit, _RECURSION_LIMIT))
    try:
        thread.start()
        thread.join()
    finally:
        threading.stack_size(stack_size)
        sys.setrecursionlimit(recursion_limit)
    if errors:
        raise errors[0]
    return results[0]
