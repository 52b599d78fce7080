"""The error that every entry point turns into one line."""


class UsageError(Exception):
    """A mistake in a command or in the settings. The message says how to mend it."""

    @classmethod
    def unknown(cls, kind: str, given: str, known: list[str]) -> "UsageError":
        """The error for a word that is not one of `known`, with the likeliest one meant."""
        import difflib

        by_lower = {word.lower(): word for word in known}
        close = difflib.get_close_matches(given.lower(), by_lower, n=1, cutoff=0.85)
        hint = f'; did you mean "{by_lower[close[0]]}"?' if close else ""
        return cls(f'unknown {kind} "{given}"{hint}')
