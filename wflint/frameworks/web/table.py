"""All that is known of hosts, by qualified name."""

from wflint.frameworks.web import routes, servers

TABLE = {name: value for part in (routes, servers) for name, value in part.TABLE.items()}
ROOTS = frozenset({"Granian", "run"})
ROOT_KEYS = frozenset[str]()
