"""Measures the linter against its speed targets. Needs Linux and the `dev` extra."""

import argparse
import os
import platform
import shutil
import statistics
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from subprocess import check_output

from benchmarks.lint import extremes, inputs, tools
from benchmarks.lint.tools import SCRIPTS, cold, with_new_cache
from benchmarks.timing import Cost, call, command, in_turns

_PARSE = "import libcst; libcst.parse_module(open('flow_0.py', 'rb').read())"


def _show(label: str, ours: Cost, base: Cost, target: float | None = None) -> None:
    ratio = ours.seconds / base.seconds
    verdict = f"  target {target}: {'met' if ratio <= target else 'MISSED'}" if target else ""
    memory = f"  {ours.megabytes:.0f} MB" if ours.megabytes else ""
    print(
        f"  {label:44} {ours.seconds * 1000:5.0f} ms / {base.seconds * 1000:5.0f} ms = {ratio:.3f}"
        f"  (CPU {ours.cpu_seconds / base.cpu_seconds:.3f}){memory}{verdict}"
    )


def tree(scratch: Path, repeats: int) -> None:
    """A large tree, against ruff."""
    plain, mixed = scratch / "plain", scratch / "mixed"
    inputs.copy_library(plain)
    inputs.copy_library(mixed)
    inputs.copy_examples(mixed)
    ours, ours_plain, ruff = in_turns(
        repeats, cold(mixed, "AWF101"), cold(plain, "no findings"), tools.ruff(mixed)
    )
    print(f"  {inputs.size(mixed)}")
    _show("with workflows / ruff", ours, ruff, 1.5)
    _show("without workflows / ruff", ours_plain, ruff)


def repository(scratch: Path, repeats: int) -> None:
    """This repository, most of whose tests build workflows, against flake8."""
    copy = inputs.copy_project(inputs.REPOSITORY, scratch / "copy")
    ours, theirs = in_turns(
        repeats, cold(copy), command(*tools.plain_flake8(scratch), "-qq", cwd=copy)
    )
    print(f"  {inputs.size(copy)}")
    _show("cold / flake8", ours, theirs, 3)


def importers(scratch: Path, repeats: int) -> None:
    """Many files that import one module of workflows."""
    many, alone = (inputs.write_importers(scratch / str(files), files) for files in (50, 0))
    ours, base = in_turns(repeats, cold(many, "AWF101"), cold(alone, "AWF101"))
    _show("50 importers / the module alone", ours, base, 2)


def flake8(scratch: Path, repeats: int) -> None:
    """flake8 with the plugin and without it, on files with no workflow."""
    inputs.copy_library(scratch / "all")
    shutil.copytree(scratch / "all/library/email", scratch / "email")
    shutil.rmtree(scratch / "all")
    print(f"  {inputs.size(scratch / 'email')}")
    run = (SCRIPTS / "flake8", "--isolated", "--jobs=1")
    plain = (*tools.plain_flake8(scratch), "--jobs=1")
    (scratch / "flow.py").write_text(extremes.with_fault("x = 1"))
    command(*run, "flow.py", cwd=scratch, prints="AWF201")()
    if check_output([*plain, "--select=AWF", "--exit-zero", "flow.py"], cwd=scratch):
        raise RuntimeError("the plugin could not be switched off")
    (scratch / "flow.py").unlink()
    for path in ("email", "email/utils.py"):
        with_plugin, without = in_turns(
            repeats, with_new_cache(*run, path, cwd=scratch), command(*plain, path, cwd=scratch)
        )
        _show(f"{path}, with / without", with_plugin, without, 1.05)
        share = (sys.executable, Path(__file__).with_name("plugin_share.py"), path)
        times = [map(float, check_output(share, cwd=scratch).split()) for _ in range(repeats)]
        added = statistics.median(plugin / (total - plugin) for plugin, total in times)
        print(f"  {path}, added within one process: {added:.1%}")


def scaling(scratch: Path, repeats: int) -> None:
    """Ten times the input."""
    for label, small, large in (
        ("100 / 10 workflow files", (10, 6), (100, 6)),
        ("2,000 / 200 steps in one file", (1, 50), (1, 500)),
    ):
        folders = (
            inputs.write_workflows(scratch / f"{files}x{stages}", files, stages)
            for files, stages in (large, small)
        )
        ours, base = in_turns(repeats, *map(cold, folders))
        _show(label, ours, base, 12)
    for copy in range(10):
        inputs.copy_library(scratch / "trees" / f"copy-{copy}")
        inputs.copy_examples(scratch / "trees" / f"copy-{copy}")
    ours, base = in_turns(repeats, cold(scratch / "trees"), cold(scratch / "trees/copy-0"))
    _show("10 / 1 large trees", ours, base, 12)
    print(f"  peak memory of all processes: {tools.peak_megabytes(scratch / 'trees'):.0f} MB")


def limits(scratch: Path, repeats: int) -> None:
    """Extreme files, once each. The target is 2 s and 500 MB."""
    (scratch / "flow.py").write_text(extremes.with_fault("x = 1"))
    cold(scratch, "AWF201")()
    for code, cases in (("AWF001", extremes.PAST_A_LIMIT), ("AWF201", extremes.WITHIN_THE_LIMITS)):
        for name, source in cases.items():
            (scratch / "flow.py").write_text(extremes.with_fault(source))
            cost = cold(scratch, code)()
            verdict = "" if cost.seconds <= 2 and cost.megabytes <= 500 else "  MISSED"
            print(
                f"  {name:32} {code} {cost.seconds:5.2f} s  (CPU {cost.cpu_seconds:.2f} s)"
                f"  {cost.megabytes:3.0f} MB{verdict}"
            )


def file(scratch: Path, repeats: int) -> None:
    """One workflow file with findings, against parsing it."""
    import libcst

    from wflint.session import Session

    folder = inputs.write_workflows(scratch / "one", 1, inputs.STAGES_IN_500_LINES)
    path = folder / "flow_0.py"
    content = path.read_bytes()
    fixed = content.replace(b"4 if PROD else 1", b"4")
    print(f"  {inputs.size(folder)}, {len(Session().check([path]).findings)} findings")
    ours, ours_fixed, base = in_turns(
        3 * repeats,
        call(lambda: Session(buffers={path: content}).check([path])),
        call(lambda: Session(buffers={path: fixed}).check([path])),
        call(lambda: libcst.parse_module(content)),
    )
    _show("in a running process / parse_module", ours, base, 3)
    _show("the same with no unknown condition", ours_fixed, base, 3)
    ours, base = in_turns(repeats, cold(folder), command(sys.executable, "-c", _PARSE, cwd=folder))
    _show("as a command / import and parse_module", ours, base, 3)


# `file` is last because it makes this process large, which counts in the peak of later children.
_PARTS: dict[str, Callable[[Path, int], None]] = {
    part.__name__: part for part in (tree, repository, importers, flake8, scaling, limits, file)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    versions = ", ".join(f"{name} {version(name)}" for name in ("libcst", "ruff", "flake8"))
    print(f"Python {platform.python_version()}, {versions}, {os.cpu_count()} cores")
    with tools.scratch_folder() as scratch:
        for name, part in _PARTS.items():
            if name in arguments.only:
                print(f"{name}: {part.__doc__}")
                Path(scratch, name).mkdir()
                part(Path(scratch, name), arguments.repeats)


if __name__ == "__main__":
    main()
