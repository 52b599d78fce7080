def plain(value):
    if isinstance(value, dict):
        return {k: plain(v) for k, v in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(v) for v in value]
    return value if isinstance(value, (str, int, float, bool, type(None))) else str(value)


def public_values(values):
    kept = {}
    for name, value in values.items():
        if name.startswith("__pregel_") or name == "__interrupt__":
            continue
        kept[name] = plain(value)
    return kept


def encode(chunk, *, mode=""):
    if mode == "values":
        return public_values(chunk)
    return plain(chunk)
