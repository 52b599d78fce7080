"""Rough tokens, for text that may be in a newer syntax than `tokenize` knows, or in none."""

import functools
import re

_STRING = r"""
    "{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+(?:"{3})? | "(?:[^"\\\n]|\\[\s\S])*+"?
  | '{3}(?:[^'\\]|\\[\s\S]|'(?!''))*+(?:'{3})? | '(?:[^'\\\n]|\\[\s\S])*+'?
"""
_PROSE = re.compile(rf"\#.* | (?:\b[rRuU])?(?:{_STRING})", re.VERBOSE)
TOKEN = re.compile(
    rf"\#.* | (?P<prefix>[rR]?[fFtT][rR]?)?(?:{_STRING}) | \w+ | \\\n | \S | \n", re.VERBOSE
)


@functools.lru_cache(maxsize=1)
def without_prose(text: str) -> str:
    """Blanks out comments, and strings but for one quote, so that offsets stay as they are."""
    return _PROSE.sub(lambda match: ("" if match[0][0] == "#" else '"').ljust(len(match[0])), text)
