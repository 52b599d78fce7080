"""File names as a code host knows them."""

import os
from pathlib import Path

from wflint.text import display_path


def checkout_path(path: Path, root_variable: str) -> Path:
    """`path` from the checkout that the environment names, or else from the working directory."""
    root = os.getenv(root_variable)
    if root and path.is_relative_to(root):
        return path.relative_to(root)
    return Path(display_path(path))
