"""Caps work by count, never by time, so that findings are the same on every machine."""

MAX_WORK = 300_000
MAX_START_UPS = 12
MAX_CALL_DEPTH = 60
MAX_ITEMS = 20_000
MAX_TEXT = 100_000
MAX_INTEGER_BITS = 4_096

_RESERVE = 4_000

# Most of what an application calls has nothing to do with a workflow.
_MAX_WORK_IN_A_DETOUR = 2_500
_MAX_WORK_IN_LATE_DETOURS = 150
_WORK_BEFORE_DETOURS_ARE_LATE = 10_000

# A function of another file is checked in full from there. Here it only shows what it does for us.
_MAX_WORK_IN_A_FAR_CALL = 10_000
_MAX_WORK_IN_LATE_FAR_CALLS = 1_000
MAX_NAMES_IN_A_FAR_DETOUR = 16
_MAX_FAR_DETOURS = 40


class Quota:
    """A number of turns, which several budgets may share."""

    def __init__(self, turns: int) -> None:
        self._turns = turns

    def admit(self) -> bool:
        self._turns -= 1
        return self._turns >= 0


class Budget:
    """That of one root. Work is about one unit an expression.

    When it runs out, calls and loops become unknown.
    """

    def __init__(self, limit: int = MAX_WORK) -> None:
        self.spent = 0
        self.start_ups = Quota(MAX_START_UPS)
        """Of the functions that are run to fill what the root reads, and what those read."""
        self.far_detours = Quota(_MAX_FAR_DETOURS)
        self._limit = limit
        self._limit_with_reserves = 2 * limit
        self._detour_limit: int | None = None

    @classmethod
    def after(cls, work: int) -> "Budget":
        """For a module's statement that is run late, when others have taken `work`."""
        return cls(max(MAX_WORK - work, _RESERVE))

    @property
    def is_spent(self) -> bool:
        return self.spent >= (self._detour_limit or self._limit)

    @property
    def is_in_a_detour(self) -> bool:
        return self._detour_limit is not None

    def allows_call(self, *, is_detour: bool) -> bool:
        return not self.is_spent if is_detour else self.spent < self._limit

    def share(
        self, *, is_detour: bool | None = None, is_far: bool = False, scale: int = 1
    ) -> tuple[int, int | None]:
        """Holds back a tenth for what follows a call or loop. Returns what `restore` needs.

        A detour is a call of a function that reaches no workflow. It gets a small allowance,
        times `scale`.
        """
        limits = self._limit, self._detour_limit
        self._limit -= max(0, self._limit - self.spent) // 10
        if is_detour is False:
            self._detour_limit = None
        elif is_detour and self._detour_limit is None:
            is_late = is_far or self.spent > scale * _WORK_BEFORE_DETOURS_ARE_LATE
            allowance = _MAX_WORK_IN_LATE_DETOURS if is_late else scale * _MAX_WORK_IN_A_DETOUR
            self._detour_limit = min(self._limit, self.spent + allowance)
        return limits

    def go_far(self, *, is_late: bool) -> None:
        """Narrows a share for a call into another file."""
        allowance = _MAX_WORK_IN_LATE_FAR_CALLS if is_late else _MAX_WORK_IN_A_FAR_CALL
        self._limit = min(self._limit, self.spent + allowance)

    def restore(self, limits: tuple[int, int | None]) -> None:
        self._limit, self._detour_limit = limits

    def top_up(self) -> None:
        """Gives the next top-level statement a little, however much those before it took."""
        self._limit = min(max(self._limit, self.spent + _RESERVE), self._limit_with_reserves)
