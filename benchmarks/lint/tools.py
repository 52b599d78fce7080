"""The commands that are compared."""

import contextlib
import os
import re
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Cost, Trial, command

SCRIPTS = Path(sysconfig.get_path("scripts"))


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """While it lasts, commands run compiled, as if installed, and leave the user's cache alone."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = os.path.join(scratch, "bytecode")
        os.environ["WFLINT_CACHE_DIR"] = os.path.join(scratch, "cache")
        yield Path(scratch)


def with_new_cache(*words: str | Path, cwd: Path, prints: str = "") -> Trial:
    def trial() -> Cost:
        with tempfile.TemporaryDirectory() as cache:
            return command("env", f"WFLINT_CACHE_DIR={cache}", *words, cwd=cwd, prints=prints)()

    return trial


def cold(tree: Path, prints: str = "Checked") -> Trial:
    return with_new_cache(SCRIPTS / "wflint", "check", cwd=tree, prints=prints)


def warm(tree: Path) -> Trial:
    return command(SCRIPTS / "wflint", "check", cwd=tree, prints="Checked")


def ruff(tree: Path) -> Trial:
    """Isolated, since a project's own settings may be for another version."""
    return command(SCRIPTS / "ruff", "check", "--isolated", "--no-cache", "--silent", cwd=tree)


def plain_flake8(scratch: Path) -> tuple[str | Path, ...]:
    """flake8 loads every installed plugin; the first of two distributions with one name wins."""
    shadow = scratch / "shadow/wflint-0.dist-info"
    shadow.mkdir(parents=True, exist_ok=True)
    (shadow / "METADATA").write_text("Name: wflint\nVersion: 0\n")
    (shadow / "entry_points.txt").write_text(
        "[flake8.report]\nunused = flake8.formatting.default:Nothing\n"
    )
    return "env", f"PYTHONPATH={shadow.parent}", SCRIPTS / "flake8", "--isolated"


def peak_megabytes(tree: Path) -> float:
    """Of a cold check and its workers together, sampled. A page that they share counts once."""
    words = (SCRIPTS / "wflint", "check", "--no-cache")
    peak = 0
    with subprocess.Popen(words, cwd=tree, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError):  # A process has just ended.
                peak = max(peak, _kilobytes(process.pid))
            time.sleep(0.05)
    return peak / 1024


def _kilobytes(process: int) -> int:
    own = re.findall(r"^Pss:\s*(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text(), re.M)
    lists = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(child) for each in lists for child in each.read_text().split()]
    return sum(map(int, own)) + sum(map(_kilobytes, children))
