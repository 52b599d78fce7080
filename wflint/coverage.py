"""What a check understood, and how much it did not."""

from collections.abc import Mapping
from typing import NamedTuple

from wflint.text import count

NOT_FOLLOWED = "AWF901"


class Coverage(NamedTuple):
    seen: Mapping[str, int] = {}
    """How many graphs, workflows, pauses and resumes, by those words in the singular."""
    not_followed: int = 0

    def in_words(self, *, with_hint: bool) -> str:
        """Empty if there is nothing to say."""
        wholes = [kind for kind in ("graph", "workflow") if kind in self.seen]
        kinds = [*(wholes or ["graph"]), "pause", "resume"] if self.seen else []
        parts = [", ".join(count(self.seen.get(kind, 0), kind) for kind in kinds)]
        if self.not_followed:
            hint = f" (--extend-select {NOT_FOLLOWED})" if with_hint else ""
            parts.append(f"{count(self.not_followed, 'place')} not followed{hint}")
        text = "; ".join(filter(None, parts))
        return text and f"{'Understood ' * bool(self.seen)}{text}."
