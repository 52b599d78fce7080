"""What a search needs to know of a git checkout."""

import functools
import os
from pathlib import Path

# Inside a hook these name the outer repository, which need not be the one that is searched.
_OF_ANOTHER_CHECKOUT = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


class Checkout:
    """Without git, or where git refuses the folder, nothing counts as tracked."""

    def __init__(self, top: Path) -> None:
        self.top = top

    @property
    def exclude_file(self) -> Path:
        if os.path.isdir(self.top / ".git"):
            return self.top / ".git" / "info" / "exclude"
        # A worktree or a submodule keeps it elsewhere.
        return self.top / self._git("rev-parse", "--git-path", "info/exclude").removesuffix("\n")

    def tracks(self, path: str) -> bool:
        """Whether it is a tracked Python file or notebook, or a folder around one."""
        return path in self._tracked

    @functools.cached_property
    def _tracked(self) -> set[str]:
        found = set()
        for name in self._git("ls-files", "-z", "--", "*.py", "*.ipynb").split("\0"):
            path = os.path.normpath(os.path.join(self.top, name))
            while path not in found:
                found.add(path)
                path = os.path.dirname(path)
        return found

    def _git(self, *arguments: str) -> str:
        import subprocess

        environment = {k: v for k, v in os.environ.items() if k not in _OF_ANOTHER_CHECKOUT}
        # A checkout's own settings could name any program as its file monitor.
        command = ["git", "-C", str(self.top), "-c", "core.fsmonitor=", *arguments]
        try:
            ended = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
        except OSError:
            return ""
        return os.fsdecode(ended.stdout)
