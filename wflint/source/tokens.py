"""Rough tokens, for text that may be in a newer syntax than `tokenize` knows, or in none."""

import re

STRING = r"""
    "{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+(?:"{3})? | "(?:[^"\\\n]|\\[\s\S])*+"?
  | '{3}(?:[^'\\]|\\[\s\S]|'(?!''))*+(?:'{3})? | '(?:[^'\\\n]|\\[\s\S])*+'?
"""
TOKEN = re.compile(
    rf"\#.* | (?P<prefix>[rR]?[fFtT][rR]?)?(?:{STRING}) | \w+ | \\\n | \S | \n", re.VERBOSE
)
