"""All that is known of hosts, by qualified name."""

from wflint.frameworks.web import background, pages, parameters, routes, servers, stores

_PARTS = (background, pages, parameters, routes, servers, stores)

TABLE = {name: value for part in _PARTS for name, value in part.TABLE.items()}
ROOTS = frozenset({"Granian", "run"})
ROOT_KEYS = frozenset[str]()
