import pytest

from tests.linter.support import BAD_KEY, TWO_FAULTS, UNRESOLVED, codes, write
from wflint.settings import SettingsFinder


@pytest.mark.parametrize(
    ("settings", "options", "reported"),
    [
        ("", "", "AWF201 AWF104"),
        ('select = ["AWF1"]', "", "AWF104"),
        ("select = []", "", ""),
        ('select = ["AWF"]', "", "AWF201 AWF104"),
        ('extend-select = ["AWF901"]', "", "AWF201 AWF104 AWF901"),
        ('ignore = ["AWF2"]', "", "AWF104"),
        ('ignore = ["AWF"]\nextend-select = ["AWF201"]', "", "AWF201"),
        ('ignore = ["AWF201"]\nselect = ["AWF201"]', "", ""),
        ('ignore = ["AWF201"]', "--select AWF2", "AWF201"),
        ('select = ["AWF1"]', "--extend-select AWF9", "AWF104 AWF901"),
        ('select = ["AWF201", "AWF104"]', "--ignore AWF1", "AWF201"),
        ("", "--select AWF104,AWF901 --select AWF201", "AWF201 AWF104 AWF901"),
        ('per-file-ignores = {"flows" = ["AWF1"], "b.py" = ["AWF2"]}', "", "AWF201"),
        ('per-file-ignores = {\n"flows/*.py" = ["AWF2"], # TOML 1.1\n}', "", "AWF104"),
    ],
)
def test_selection(project, check, settings, options, reported):
    write(project, {"pyproject.toml": f"[tool.wflint]\n{settings}"})
    write(project, {"flows/a.py": TWO_FAULTS, "flows/b.py": UNRESOLVED})
    assert codes(check(*options.split()).out) == reported.split()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("[tool.wflint]\nextend_select = []", 'did you mean "extend-select"?'),
        ('[tool.wflint]\nselect = "AWF101"', '"select" must be a list of strings'),
        ("[tool.wflint]\nexclude = [1]", '"exclude" must be a list of strings'),
        ('[tool.wflint]\nignore = ["AWF999"]', 'unknown rule code "AWF999"'),
        ('[tool.wflint]\nignore = [""]', 'unknown rule code ""'),
        ("[tool.wflint]\nper-file-ignores = []", '"per-file-ignores" must be a table'),
        ('[tool.wflint.per-file-ignores]\n"a.py" = ["E501"]', 'unknown rule code "E501"'),
        ('[tool.wflint]\nsrc = ["scr"]', '"scr", which is not a folder'),
        ("[tool]\nwflint = 3", '"tool.wflint" must be a table'),
        ("[tool.wflint\n", "invalid TOML"),
        ("[tool.wflint]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_setting_is_one_line(project, check, content, complaint):
    write(project, {"pyproject.toml": content, "a.py": BAD_KEY})
    status, out, err = check()
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("wflint: error: pyproject.toml: ")
    assert complaint in err


def test_the_nearest_file_decides_alone(project, check):
    write(project, {"pyproject.toml": '\ufeff[tool.wflint]\r\nignore = ["AWF201"]\r\n'})
    write(project, {"a.py": BAD_KEY, "inner/pyproject.toml": "{{ template }}"})
    write(project, {"inner/pkg/b.py": BAD_KEY})
    assert [line.split(":")[0] for line in check().out.splitlines()] == ["inner/pkg/b.py"]


@pytest.mark.parametrize(
    "listing",
    [
        '[tool.uv.workspace]\nmembers = ["packages/*"]',
        '[tool.poetry.group.dev.dependencies]\napi = {path = "packages/api", develop = true}',
    ],
    ids=["uv", "Poetry"],
)
def test_a_member_without_settings_takes_its_workspaces(project, check, listing):
    write(project, {"pyproject.toml": f'{listing}\n[tool.wflint]\nignore = ["AWF201"]\n'})
    write(project, {"packages/api/pyproject.toml": "[project]\n", "packages/api/a.py": TWO_FAULTS})
    assert codes(check().out) == codes(check("packages/api").out) == ["AWF104"]
    write(project, {"packages/api/pyproject.toml": "[tool.wflint]\n"})
    assert codes(check().out) == ["AWF201", "AWF104"]


def test_import_roots(project):
    write(project, {"a/pyproject.toml": "", "b/lib/x.py": ""})
    write(project, {"b/pyproject.toml": '[tool.wflint]\nsrc = ["lib", "../a"]'})
    finder = SettingsFinder()
    assert finder.for_file(project / "x.py").src == ()
    assert finder.for_file(project / "a/pkg/x.py").src == (project / "a", project / "a/src")
    assert finder.for_file(project / "b/x.py").src == (project / "b/lib", project / "a")
