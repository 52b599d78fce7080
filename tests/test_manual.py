"""Runs what the manual shows. The pages of rules and of faults are generated, and tested apart.

Each page is read from the top in a folder of its own, as a reader would follow it. A block of
Python that starts with `# name.py` is saved under that name for the commands that follow.
"""

import ast
import contextlib
import importlib.util
import inspect
import io
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from pydantic_ai.models.openai import DEPRECATED_OPENAI_MODELS

import wfengine
import wflint.cli
from wfengine.cli.arguments import parse as parse_wfengine
from wflint.server.hover import hover
from wflint.server.markup import Markup
from wflint.session import Session

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted({*DOCS.rglob("*.md")} - {*DOCS.glob("rules/*")})]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
ID = re.compile(r"\b(?:q-[0-9a-f]{16}|[0-9a-f]{12})\b")
# The Python of these pages is whole programs. That of agents.md is run with the agents' tests.
PROGRAMS = [DOCS / f"engine/{name}.md" for name in ("first-steps", "running", "tasks", "workflows")]
OTHERS_PROGRAMS = ("cd", "code", "curl", "export", "llama-server", "pipx", "temporal")


def each_page(test):
    return pytest.mark.parametrize("page", PAGES, ids=lambda p: str(p.relative_to(ROOT)))(test)


class Reader:
    """Has a method for each language of a block."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.ids, self.variables, self.last_python = {}, {"__name__": "manual"}, ""

    def python(self, block):
        self.last_python = block
        code = compile(block, self.page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if name := re.match(r"# (\w+\.py)\n", block):
            (self.folder / name[1]).write_text(block, encoding="utf-8")
        elif self.page in PROGRAMS:
            exec(code, self.variables)
        else:
            check_calls_of_a_runner(block)

    def console(self, block):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            command = ID.sub(lambda found: self.ids[found[0]], command)
            printed = self._output(shlex.split(command.removesuffix(" < /dev/null")))
            self.ids |= zip(ID.findall(shown), ID.findall(printed), strict=False)
            shown = ID.sub(lambda found: self.ids[found[0]], shown)
            pattern = r"(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))
            assert re.fullmatch(pattern, printed), printed

    def sh(self, block):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            while words and re.match(r"[A-Z_]+=", words[0]):
                assert is_read_by_the_project(words.pop(0).partition("=")[0]), line
            self._command(*(words[: words.index(">")] if ">" in words else words))

    def text(self, block):
        """What a check says of the Python before it."""
        path = "examples/swallowed_pause.py" if self.page.parent == ROOT else "shown.py"
        (self.folder / path).write_text(self.last_python, encoding="utf-8")
        options = [] if self.page.parent == ROOT else ["--format=concise"]
        assert block in self._output(["wflint", "check", path, *options])

    def hover(self, block):
        """On the function of the Python before it."""
        path, session = self.folder / self.last_python.split()[1], Session()
        line = self.last_python.partition("def ")[0].count("\n") + 1
        markup = Markup(session, self.folder, is_markdown=False)
        assert hover(session, path, lambda at: at.line == line, markup)[1] == block.strip()

    def toml(self, block):
        settings = tomllib.loads(block).get("tool", {}).get("wflint")
        if settings is not None:
            project = self.folder / "configured"
            for name in (".", *settings.get("src", ())):
                (project / name).mkdir(parents=True, exist_ok=True)
            (project / "pyproject.toml").write_text(block, encoding="utf-8")
            Session().settings.for_folder(str(project))
            shutil.rmtree(project)

    def yaml(self, block):
        assert yaml.safe_load(block)
        for command in re.findall(r"- (?:run: )?(wflint .*)", block):
            self.sh(command)
        inputs = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))["inputs"]
        for name in re.findall(r"/wflint@.*\n +with:\n +(\S+):", block):
            assert name in inputs

    def json(self, block):
        """The log of a run."""
        run = re.search(r'"run":"(\w+)"', block)[1]
        (self.folder / "store" / run).mkdir(parents=True)
        (self.folder / "store" / run / "events.jsonl").write_text(block, encoding="utf-8")
        assert wfengine.Runner(self.folder / "store").get(run).status == "completed"

    def _command(self, program, *arguments):
        paths = (each.partition(":")[0].lstrip("@") for each in arguments)
        for path in (program, *paths):
            if path.startswith(("benchmarks/", "examples/", "scripts/", "tests/")):
                assert (ROOT / path).exists(), path
        match Path(program).name, *arguments:
            case "wflint", *_ if "[" in "".join(arguments):
                self._usage(*arguments)
            case "wflint", "server":
                self._usage("server")
            case "wflint", *_:
                self._output([program, *arguments])
            case "wfengine", *_:
                parse_wfengine(arguments)
            case "python", "-m", module, *_:
                check_options(module, arguments)
            case "pip", "install", *_:
                project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
                for extra in re.findall(r"(?:\.|checkout|wflint)\[(\w+)", " ".join(arguments)):
                    assert extra in project["optional-dependencies"]
            case name, *_:
                assert name in (*OTHERS_PROGRAMS, "pytest") or (ROOT / program).is_file(), name

    def _usage(self, command, *synopsis):
        printed = self._output(["wflint", command, "--help"])
        for word in re.findall(r"--\w+|\b[a-z]+\b", " ".join(synopsis)):
            assert word in printed

    def _output(self, words):
        if words[0] == "wfengine":
            command = [sys.executable, "-u", "-m", *words]
            options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
            return subprocess.run(command, stdout=subprocess.PIPE, text=True, **options).stdout
        output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
        with contextlib.redirect_stdout(output):
            try:
                status = wflint.cli.main(words[1:])
            except SystemExit as ending:
                status = ending.code
        assert status in (0, 1), words
        output.seek(0)
        return output.read()


def is_read_by_the_project(variable):
    sources = (each for name in ("examples", "tests") for each in ROOT.glob(f"{name}/**/*.py"))
    return any(f'"{variable}"' in each.read_text(encoding="utf-8") for each in sources)


def check_options(module, arguments):
    if module.startswith("benchmarks."):
        path = Path(importlib.util.find_spec(module).origin)
        source = "".join(each.read_text(encoding="utf-8") for each in path.parent.glob("*.py"))
        assert all(f'"{each}"' in source for each in arguments if each.startswith("--"))


def check_calls_of_a_runner(block):
    """A fragment cannot be run, but what it calls of the engine must take its arguments."""
    for call in (each for each in ast.walk(ast.parse(block)) if isinstance(each, ast.Call)):
        owner, _, name = ast.unparse(call.func).rpartition(".")
        if owner.endswith("runner"):
            callee, receiver = getattr(wfengine.Runner, name), [None]
        elif not owner and name in wfengine.__all__:
            callee, receiver = getattr(wfengine, name), []
        else:
            continue
        named = {each.arg: None for each in call.keywords}
        inspect.signature(callee).bind(*receiver, *call.args, **named)


@each_page
def test_its_code_and_commands_work_and_print_what_it_shows(page, tmp_path, monkeypatch):
    text, folder = page.read_text(encoding="utf-8"), tmp_path / "project"
    (folder / "examples").mkdir(parents=True)
    for name in {"swallowed_pause.py", *re.findall(r"\$ .*?examples/([\w.]+)", text)}:
        example = ROOT / "examples" / name
        (shutil.copytree if example.is_dir() else shutil.copy)(example, folder / "examples" / name)
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("WFLINT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    reader = Reader(page, folder)
    for language, block in BLOCK.findall(text):
        # The picture is compared in test_graph.py, and the other two configure editors.
        if language not in ("mermaid", "elisp", "lua"):
            getattr(reader, language)(block)


@each_page
def test_its_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "x", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings]
            assert anchor in anchors, path


def test_the_table_of_contents_has_every_page():
    contents = (DOCS / "README.md").read_text(encoding="utf-8")
    names = {page.relative_to(DOCS).as_posix() for page in PAGES[1:]} - {"README.md"}
    assert {name for name in names if f"({name}" not in contents} == set()


def test_no_example_names_a_deprecated_model():
    files = [*PAGES, *ROOT.glob("docs/rules/*.md"), *ROOT.glob("examples/**/*.py")]
    text = "".join(each.read_text(encoding="utf-8") for each in files)
    names = set(re.findall(r"\bopenai(?:-\w+)?:([\w.-]+)", text))
    assert names
    assert names.isdisjoint(DEPRECATED_OPENAI_MODELS)
