"""`wflint rule`."""

import argparse

from wflint.cli.status import Exit
from wflint.errors import UsageError
from wflint.rule_pages import page, severity_in_words
from wflint.rules import Rule, all_rules


def run(arguments: argparse.Namespace) -> Exit:
    if arguments.code is not None:
        print(page(_find(arguments.code)), end="")
        return Exit.CLEAN
    rules = all_rules().values()
    width = max(len(rule.name) for rule in rules)
    for rule in rules:
        print(f"{rule.code}  {rule.name:{width}}  {severity_in_words(rule)}")
    return Exit.CLEAN


def _find(wanted: str) -> Rule:
    rules = all_rules().values()
    for rule in rules:
        if wanted.lower() in (rule.code.lower(), rule.name):
            return rule
    raise UsageError.unknown("rule", wanted, [rule.name for rule in rules])
