"""All that is known of hosts, by qualified name."""

from wflint.evaluate.native import Table
from wflint.frameworks.web import (
    applications,
    background,
    django_models,
    gradio,
    injection,
    pages,
    parameters,
    routes,
    servers,
    sessions,
)

_PARTS = (
    applications,
    background,
    django_models,
    gradio,
    injection,
    pages,
    parameters,
    routes,
    servers,
    sessions,
)

TABLE = Table.of(part.TABLE for part in _PARTS)
ROOTS = frozenset({"Granian", "run"})
ROOT_KEYS = frozenset[str]()
