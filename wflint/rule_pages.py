"""A rule's page and the index of pages, as Markdown, from the rules' own text."""

import inspect
import textwrap

from wflint.rules import Rule, all_rules

_GROUPS = {
    "Every framework": ("AWF0", "AWF8", "AWF9"),
    "LangGraph": ("AWF5",),
    "Agno": ("AWF6",),
    "Google ADK": ("AWF7",),
    "wfengine": ("AWF1", "AWF2", "AWF3", "AWF4"),
}


def page(rule: Rule) -> str:
    blocks = (
        f"# {rule.code}: {rule.name}",
        f"Severity: {severity_in_words(rule)}." + f" Seen on {rule.seen_on}." * bool(rule.seen_on),
        "## What",
        _prose(rule.what),
        "## Why",
        _prose(rule.why),
        "## Example",
        _code(rule.example),
        "## Instead",
        _prose(f"{rule.help[0].upper()}{rule.help[1:]}."),
        _code(rule.instead),
    )
    return "\n\n".join(blocks) + "\n"


def page_name(rule: Rule) -> str:
    """Two frameworks may have a fault of the same name; the code then tells their pages apart."""
    is_shared = sum(other.name == rule.name for other in all_rules().values()) > 1
    return f"{rule.name}-{rule.code.lower()}.md" if is_shared else f"{rule.name}.md"


def severity_in_words(rule: Rule) -> str:
    return rule.severity if rule.on_by_default else f"{rule.severity}, off by default"


def program(text: str) -> str:
    """A rule's `example` or `instead` as the content of a file."""
    return textwrap.dedent(text).strip() + "\n"


def all_pages() -> dict[str, str]:
    """The content of docs/rules, by file name."""
    pages = {page_name(rule): page(rule) for rule in all_rules().values()}
    return {"README.md": _index(), **pages}


def _index() -> str:
    return (
        "# Rules\n\n"
        "`wflint rule CODE` prints the same pages. They are generated from `wflint/rules/` by\n"
        "`scripts/write_rule_pages.py`.\n"
    ) + "".join(_table(title, prefixes) for title, prefixes in _GROUPS.items())


def _table(title: str, prefixes: tuple[str, ...]) -> str:
    rows = "".join(
        f"| {rule.code} | [{rule.name}]({page_name(rule)}) "
        f"| {severity_in_words(rule)} | {_summary(rule)} |\n"
        for rule in all_rules().values()
        if rule.code.startswith(prefixes)
    )
    return f"\n## {title}\n\n| Code | Name | Severity | Reported when |\n|---|---|---|---|\n{rows}"


def _summary(rule: Rule) -> str:
    first_paragraph = inspect.cleandoc(rule.what).partition("\n\n")[0]
    return " ".join(first_paragraph.split())


def _prose(text: str) -> str:
    return inspect.cleandoc(text).strip()


def _code(text: str) -> str:
    return f"```python\n{program(text)}```"
