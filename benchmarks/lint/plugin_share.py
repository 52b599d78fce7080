"""Runs flake8 on a path and prints the plugin's time and the total.

Two runs of flake8 differ by more than the plugin costs, so its share is also taken within one.
"""

import argparse
import sys
import time
from collections.abc import Iterator


def main(path: str) -> None:
    start = time.perf_counter()
    from flake8.main import cli

    before_import = time.perf_counter()
    from wflint.flake8_plugin import Plugin

    spent = [time.perf_counter() - before_import]
    run = Plugin.run

    def timed_run(self: Plugin) -> Iterator[tuple[int, int, str, type[Plugin]]]:
        before_run = time.perf_counter()
        yield from run(self)
        spent.append(time.perf_counter() - before_run)

    parse_options = Plugin.parse_options

    def timed_parse_options(options: argparse.Namespace) -> None:
        before_check = time.perf_counter()
        parse_options(options)
        spent.append(time.perf_counter() - before_check)

    Plugin.parse_options = timed_parse_options  # type: ignore[method-assign]
    Plugin.run = timed_run  # type: ignore[method-assign]
    cli.main(["--isolated", "--jobs=1", "-qq", path])
    print(sum(spent), time.perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[1])
