"""Keeps runs in a local folder. `docs/engine/store.md` describes the format."""
