"""Lints the public projects of projects.tsv, and holds each finding against verdicts.tsv.

python -m benchmarks.accuracy.precision FOLDER [--set NAME]

FOLDER has a folder `owner+name` for each project. Those that are missing are fetched with git.
NAME is a folder beside this file that has both tables for another set of projects.
"""

import argparse
import subprocess
from collections import Counter
from pathlib import Path

from benchmarks.accuracy.findings import Place, severities, table

_VERDICTS = ("true", "false", "unread")


def _checkout(project: str, commit: str, parent: Path) -> Path:
    folder = parent / project.replace("/", "+")
    if not folder.exists():
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        fetch = ("fetch", "--quiet", "--depth=1", f"https://github.com/{project}", commit)
        for arguments in (fetch, ("checkout", "--quiet", "FETCH_HEAD")):
            subprocess.run(["git", "-C", folder, *arguments], check=True)
    return folder


def _print_counts(title: str, counts: Counter[tuple[str, str]]) -> None:
    print(f"\n| {title} | {' | '.join(_VERDICTS)} |\n|---|--:|--:|--:|")
    for group in sorted({group for group, _ in counts}):
        print(f"| {group} |", " | ".join(str(counts[group, each]) for each in _VERDICTS), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", default=".", metavar="NAME")
    arguments = parser.parse_args()
    parent = arguments.folder
    found: dict[Place, str] = {}
    for row in table(f"{arguments.set}/projects.tsv"):
        checkout = _checkout(row["project"], row["commit"], parent)
        found |= severities(row["project"], checkout / row.get("folder", "."))
    verdicts = {
        Place(row["project"], row["path"], int(row["line"]), row["code"]): row["verdict"]
        for row in table(f"{arguments.set}/verdicts.tsv")
    }
    for label, places in (("new", found.keys() - verdicts), ("gone", verdicts.keys() - found)):
        for place in sorted(places):
            print(label, *place, verdicts.get(place, "unread"), sep="\t")
    judged = [(place, verdicts.get(place, "unread")) for place in found]
    _print_counts("Rule", Counter((place.code, verdict) for place, verdict in judged))
    _print_counts("Severity", Counter((found[place], verdict) for place, verdict in judged))


if __name__ == "__main__":
    main()
