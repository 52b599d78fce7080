"""The plugin, through real flake8, held to what `wflint check` says."""

import pytest

from tests.linter.support import BAD_KEY, TWO_FAULTS, UNRESOLVED, codes, run_module, write


def flake8(*arguments, **options):
    return run_module("flake8", "--isolated", *arguments, **options)


def places(output):
    return sorted(line.removeprefix("./") for line in output.splitlines())


def files_in(output):
    return {line.split(":")[0] for line in places(output)}


def test_both_entry_points_honour_the_settings(project, check):
    settings = """
        [tool.wflint]
        src = ["lib"]
        ignore = ["AWF104"]
        exclude = ["old"]
        per-file-ignores = {"legacy_*.py" = ["AWF2"]}
    """
    write(
        project,
        {
            "pyproject.toml": settings,
            "lib/keys.py": 'KEY = "a/b"\n',
            "app/flow.py": "from keys import KEY\n" + TWO_FAULTS.replace('"a/b"', "KEY"),
            "app/windows.py": "\ufeff" + BAD_KEY.replace("lead", "審査").replace("\n", "\r\n"),
            "app/legacy_flow.py": BAD_KEY,
            "app/unresolved.py": UNRESOLVED,
            "old/pyproject.toml": "",
            "old/flow.py": BAD_KEY,
        },
    )
    ours = check().out
    assert files_in(ours) == {"app/flow.py", "app/windows.py"}
    assert places(flake8("--select=AWF", "--jobs=2").stdout) == places(ours)
    assert codes(flake8("--select=AWF", "old/flow.py").stdout) == ["AWF201"]


def test_both_entry_points_read_noqa_alike(project, check):
    def commented(comment):
        return f"{BAD_KEY.rstrip()}  {comment}\n"

    silenced = [
        commented("# noqa"),
        commented("# NOQA:AWF201"),
        commented("# noqa: E501, AWF2 because"),
        commented("# type: ignore # noqa: E501 AWF201"),
        commented("# noqa : E501"),
        "  # flake8: noqa\n" + BAD_KEY,
        BAD_KEY + "# flake8: noqa: E501\n",
        BAD_KEY.replace(")", ', instructions="""\nBe brief.\n""")  # noqa: AWF201'),
        BAD_KEY.replace(")", ") \\\n    or None  # noqa"),
    ]
    reported = [
        commented("#noqa"),
        commented("# noqa: AWF101"),
        commented("# noqa: awf201"),
        commented("# flake8: noqa"),
        BAD_KEY.replace(")", ",\n)  # noqa"),
        "\f\n" + BAD_KEY.replace("\n\n", "\n# noqa\n"),
    ]
    write(project, {f"silenced_{n}.py": text for n, text in enumerate(silenced)})
    write(project, {f"reported_{n}.py": text for n, text in enumerate(reported)})
    ours = check().out
    assert files_in(ours) == {f"reported_{n}.py" for n in range(len(reported))}
    assert places(flake8("--select=AWF", "--jobs=1").stdout) == places(ours)


def test_stdin_is_checked_and_noqa_is_left_to_flake8(project):
    source = BAD_KEY.rstrip() + "  # noqa\n"
    done = flake8("--select=AWF", "--disable-noqa", "--stdin-display-name=a.py", "-", input=source)
    assert (files_in(done.stdout), codes(done.stdout)) == ({"a.py"}, ["AWF201"])


@pytest.mark.parametrize(
    ("settings", "options"), [('extend-select = ["AWF9"]', []), ("", ["--extend-select=AWF901"])]
)
def test_either_tool_can_ask_for_awf901(project, settings, options):
    write(project, {"pyproject.toml": f"[tool.wflint]\n{settings}", "a.py": UNRESOLVED})
    assert codes(flake8(*options).stdout) == ["AWF901"]


def test_a_bad_setting_is_one_line(project, check):
    write(project, {"pyproject.toml": "[tool.wflint]\nsrc = 3", "a.py": BAD_KEY})
    done = flake8()
    assert (done.returncode, done.stdout, done.stderr) == check()


def test_a_bad_setting_met_by_a_worker_is_said_once(project, check):
    write(project, {"app/pyproject.toml": "[tool.wflint]\nsrc = 3", "app/a.py": "", "app/b.py": ""})
    done = flake8("--jobs=2")
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.count(check().err) == 1
