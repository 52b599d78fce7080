"""The releases on which each framework's faults were seen, and those that a project uses."""

from wflint.facts import Facts, Where
from wflint.facts.versions import Release, Version

ADK = "google-adk 2.17.1"
AGNO = "agno 3.1.10"
LANGGRAPH = "langgraph 1.3.6 with langchain 1.7.1"
OPENAI_AGENTS = "openai-agents 0.28.0"
PYDANTIC_AI = "pydantic-ai 2.82.0"
STRANDS = "strands-agents 1.70.0"
DEEP_AGENTS = f"{LANGGRAPH} and deepagents 0.7.32"


def version_of(facts: Facts, where: Where, package: str) -> Version | None:
    """From the nearest folder around the code that bounds it. Without one, assume the newest."""
    around = (
        each
        for each in facts.of(Version)
        if each.package == package and where.origin.is_relative_to(each.folder)
    )
    return max(around, key=lambda each: len(each.folder.parts), default=None)


def older_than(facts: Facts, where: Where, release: Release) -> Version | None:
    """The project's version, if that is surely before the release."""
    version = version_of(facts, where, release.package)
    return version if version and version.below <= release.number else None


def in_words(version: Version) -> str:
    return f"{version.package} {version.allowed} (from {version.where.at.path.name})"
