"""Keeps runs in a local folder. `docs/store.md` describes the format."""
