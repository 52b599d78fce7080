"""Caps work by count, never by time, so that findings are the same on every machine."""

MAX_WORK = 300_000
MAX_CALL_DEPTH = 60
MAX_ITEMS = 20_000
MAX_TEXT = 100_000
MAX_INTEGER_BITS = 4_096

_RESERVE = 4_000
_MAX_WORK_IN_RESERVES_ALONE = 100_000
_MAX_WORK_WITH_RESERVES = 2 * MAX_WORK


class Budget:
    """Work is about one unit an expression. When it runs out, calls and loops become unknown."""

    def __init__(self) -> None:
        self.spent = 0
        self._limit = MAX_WORK

    @property
    def is_spent(self) -> bool:
        return self.spent >= self._limit

    def share(self) -> int:
        """Holds back a tenth for what follows a call or loop. Returns what `restore` needs."""
        limit = self._limit
        self._limit -= max(0, limit - self.spent) // 10
        return limit

    def restore(self, limit: int) -> None:
        self._limit = limit

    def top_up(self) -> None:
        """Gives the next top-level statement a little, however much those before it took."""
        self._limit = min(max(self._limit, self.spent + _RESERVE), _MAX_WORK_WITH_RESERVES)


class SmallBudget(Budget):
    """Each top-level statement and each function that is tried gets the reserve and no more."""

    def top_up(self) -> None:
        self._limit = min(self.spent + _RESERVE, _MAX_WORK_IN_RESERVES_ALONE)
