"""The versions of frameworks that a project asks for."""

from pathlib import Path
from typing import NamedTuple

from wflint.facts import Where


class Version(NamedTuple):
    """A lock file, a list of requirements or an import keeps a package below some release."""

    where: Where
    folder: Path
    """It holds for the code below this, which may also be one file."""
    package: str
    """As it is installed, such as `google-adk`."""
    allowed: str
    """As it is written, such as `1.2.3` or `>=1,<2`."""
    below: tuple[int, ...]
    """The first release that is ruled out, as three numbers."""


class Release(NamedTuple):
    """The one that changed a behaviour."""

    package: str
    number: tuple[int, int, int]

    def __str__(self) -> str:
        return f"{self.package} {'.'.join(map(str, self.number))}"
