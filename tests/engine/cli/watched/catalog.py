"""The example as it is, with its steps watched."""

import sys
from pathlib import Path

import watching  # noqa: F401

sys.path.insert(0, str(Path(__file__).parents[4] / "examples"))
from catalog_import import flow  # noqa: F401
