import os
import subprocess

import pytest

from tests.linter.hook import git
from tests.linter.support import BAD_KEY, write
from wflint.discovery import find_files
from wflint.settings import SettingsFinder


@pytest.fixture
def find(project):
    def find(*named):
        files = find_files(named or ["."], SettingsFinder(), on_error=pytest.fail)
        return [path.relative_to(project).as_posix() for path in files]

    return find


def touch(folder, names):
    write(folder, dict.fromkeys(names.split(), ""))


def test_environments_and_junk_are_skipped(project, find):
    touch(project, "a.py notes.txt pkg/b.py venv/mine.py node_modules/x.py .git/x.py")
    touch(project, "py311/pyvenv.cfg py311/lib/x.py conda/conda-meta/history conda/x.py")
    assert find() == ["a.py", "pkg/b.py", "venv/mine.py"]


def test_a_named_path_is_checked_whatever_would_skip_it(project, find):
    touch(project, ".git/HEAD env/pyvenv.cfg env/site-packages/pkg/a.py gen/sub/b.py script")
    write(
        project,
        {
            ".gitignore": "env/\n",
            "env/.gitignore": "*\n",
            "pyproject.toml": '[tool.wflint]\nexclude = ["gen/**"]',
        },
    )
    assert find() == []
    named = find("env/site-packages", "gen/sub", "script")
    assert named == ["env/site-packages/pkg/a.py", "gen/sub/b.py", "script"]


@pytest.mark.parametrize(
    "outer",
    [
        "build/\n*_pb2.py\n",
        "/a.py\npkg/deep\n",
        "*.py\n!a.py\n",
        "*\n!*/\n!keep.py\n",
        "pkg/**\n!pkg/a.py\n",
        "**/deep/*.py\n# a.py\na.py/\n",
        "[ab].py\n[^k]*_pb2.py\n",
        "\ufeffa.py  \r\nbuild/\r\n",
        "\\#odd.py\nbroken\\\n[z-a]\n!\n/\n",
        "build\n!build/keep.py\n",
    ],
)
def test_gitignore_agrees_with_git(project, find, outer):
    touch(project, "a.py b.py #odd.py x_pb2.py build/keep.py pkg/a.py pkg/b.py pkg/keep.py")
    touch(project, "pkg/y_pb2.py pkg/build/c.py pkg/deep/d.py pkg/deep/keep.py")
    write(project, {".gitignore": outer, "pkg/.gitignore": "/b.py\n!y_pb2.py\n"})
    subprocess.run(["git", "init", "--quiet"], check=True)
    listing = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.py"]
    kept = subprocess.check_output(listing, text=True).splitlines()
    assert find() == kept
    assert find("pkg") == [name for name in kept if name.startswith("pkg/")]


def test_ignore_files_above_the_repository_do_not_count(project, find):
    touch(project, "repo/.git/HEAD repo/pkg/a.py")
    write(project, {".gitignore": "a.py\n"})
    assert find("repo/pkg") == find("repo") == find() == ["repo/pkg/a.py"]


def test_links_and_repeats_give_each_file_once(project, find):
    touch(project, "pkg/real.py outside/far.py")
    (project / "pkg/loop").symlink_to(project)
    (project / "pkg/alias.py").symlink_to("real.py")
    (project / "pkg/near.py").symlink_to("../outside/far.py")
    (project / "pkg/self.py").symlink_to("self.py")
    (project / "pkg/dangling.py").symlink_to("gone.py")
    os.mkfifo(project / "pkg/pipe.py")
    assert find("pkg", "./pkg", "pkg/real.py") == ["pkg/near.py", "pkg/real.py"]


def test_exclude_is_relative_to_its_project(project, find):
    touch(project, "app/a.py app/old/b.py app/pkg/old/c.py app/pkg/d_gen.py old/e.py")
    write(project, {"app/pyproject.toml": '[tool.wflint]\nexclude = ["./old", "*_gen.py"]'})
    assert find() == ["app/a.py", "app/pkg/old/c.py", "old/e.py"]


def test_what_git_tracks_is_checked_though_it_is_ignored(project, check):
    names = ["lib/flow.py", "lib/draft.py", "local.py", "kept_local.py"]
    write(project, {".gitignore": "lib/\n", **dict.fromkeys(names, BAD_KEY)})
    git(project, "init")
    git(project, "add", "--force", "lib/flow.py", "kept_local.py")
    write(project, {".git/info/exclude": "*local.py\n"})
    checked = [line.partition(":")[0] for line in check().out.splitlines()]
    assert checked == ["kept_local.py", "lib/flow.py"]
