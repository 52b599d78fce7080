"""VS Code, as code-server in a browser, with the extension that scripts/build-vscode builds."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import zipfile

from playwright.sync_api import expect, sync_playwright

from tests.linter.support import ROOT, write

PATIENCE = 120
SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.autoIndent": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "files.defaultLanguage": "python",
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "telemetry.telemetryLevel": "off",
    "workbench.startupEditor": "none",
}
# Microsoft's extension comes only from a gallery. This has the same API, and two interpreters.
PYTHON_EXTENSION = """
const vscode = require("vscode");
exports.activate = () => {
  const paths = %s, changed = new vscode.EventEmitter();
  vscode.commands.registerCommand("python.setInterpreter", () => changed.fire(paths.shift()));
  return { environments: {
    onDidChangeActiveEnvironmentPath: changed.event,
    getActiveEnvironmentPath: () => ({ path: paths[0] }),
    resolveEnvironment: async ({ path }) => ({ executable: { uri: vscode.Uri.file(path) } }),
  } };
};
"""


def _python_extension(file, interpreters):
    manifest = {"publisher": "ms-python", "name": "python", "version": "1.0.0", "main": "main.js"}
    manifest |= {"engines": {"vscode": "^1.91.0"}, "activationEvents": []}
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("extension/package.json", json.dumps(manifest))
        package.writestr("extension/main.js", PYTHON_EXTENSION % json.dumps(interpreters))
    return file


@contextlib.contextmanager
def _served(home, interpreters):
    """Gives the port. The editor can reach no gallery, and has no wflint on its PATH."""
    program = shutil.which("code-server")
    write(home, {"data/User/settings.json": json.dumps(SETTINGS)})
    environment = {
        "EXTENSIONS_GALLERY": "{}",
        "HOME": str(home),
        "PATH": os.pathsep.join([os.path.dirname(program), os.defpath]),
    }
    command = [program, "--disable-telemetry", "--disable-update-check"]
    command += [f"--user-data-dir={home}/data", f"--extensions-dir={home}/extensions"]
    packages = [ROOT / "dist/wflint.vsix", _python_extension(home / "python.vsix", interpreters)]
    installs = [f"--install-extension={each}" for each in packages]
    subprocess.run([*command, *installs], env=environment, check=True, timeout=PATIENCE)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command += [f"--bind-addr=127.0.0.1:{port}", "--auth=none"]
    command += ["--disable-proxy", "--disable-workspace-trust"]
    with subprocess.Popen(command, env=environment, start_new_session=True) as server:
        try:
            _wait_for(port)
            yield port
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def _wait_for(port):
    deadline = time.monotonic() + PATIENCE
    while True:
        with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        assert time.monotonic() < deadline, "code-server did not start"
        time.sleep(0.1)


@contextlib.contextmanager
def vscode(project, home, interpreters):
    """The first of `interpreters` is selected, and "Select Interpreter" takes the next."""
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=PATIENCE * 1000)
    with _served(home, list(map(str, interpreters))) as port, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"http://127.0.0.1:{port}/?folder={project}")
        try:
            yield Window(page)
        finally:
            page.screenshot(path=home / "last.png")
            browser.close()


class Window:
    def __init__(self, page):
        self.page = page
        self.text = page.locator(".editor-instance .view-lines")
        self.problems = page.locator(".markers-panel .marker-message-details-container")

    def open(self, name):
        self.page.get_by_role("treeitem", name=name, exact=True).dblclick()
        expect(self.page.locator(".tab.active")).to_contain_text(name)

    def new_file(self, text):
        self.page.locator(".tabs-container").dblclick(position={"x": 600, "y": 10})
        expect(self.page.locator(".tab.active")).to_contain_text("Untitled")
        expect(self.page.locator(".editor-instance .monaco-editor.focused")).to_be_visible()
        self.page.keyboard.insert_text(text)

    def show_problems(self):
        self.page.locator('[id="status.problems"] a').click()

    def word(self, text):
        return self.text.get_by_text(text).last

    def fix(self, problem, title):
        """Goes to a problem, and takes the first of its quick fixes."""
        offered = self.page.locator(".action-widget .monaco-list-row.focused", has_text=title)
        deadline = time.monotonic() + PATIENCE
        # The editor drops the request if it moves the cursor or the focus meanwhile.
        while not offered.is_visible():
            assert time.monotonic() < deadline, f"{title} was not offered"
            self.page.keyboard.press("Escape")
            problem.dblclick(position={"x": 60, "y": 8})
            expect(self.page.locator(".monaco-editor.focused")).to_be_visible()
            self.page.keyboard.press("Control+.")
            with contextlib.suppress(AssertionError):
                expect(offered).to_be_visible(timeout=3000)
        self.page.keyboard.press("Enter")
