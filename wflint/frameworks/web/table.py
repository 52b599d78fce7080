"""All that is known of hosts, by qualified name."""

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

TABLE = {name: value for part in _PARTS for name, value in part.TABLE.items()}
ROOTS = frozenset({"Granian", "run"})
ROOT_KEYS = frozenset[str]()
