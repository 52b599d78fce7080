"""Starts the command as a real process, with pipes or at a pseudo-terminal."""

import json
import os
import re
import select
import subprocess
import sys
from pathlib import Path

FLOWS = Path(__file__).with_name("flows.py")
COMMAND = [sys.executable, "-m", "wfengine"]
PATIENCE = 60


def target(name):
    return f"{FLOWS}:{name}"


def wfengine(folder, *arguments):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
    )


def as_json(folder, *arguments):
    return json.loads(wfengine(folder, *arguments, "--json").stdout)


class Person:
    """Sits at a terminal that runs the command. Keys such as Ctrl-C act as they really do."""

    def __init__(self, folder, *arguments):
        self._screen, device = os.openpty()
        # A background shell hands SIGINT down as ignored.
        log_in = (
            "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL);"
            " os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
        )
        self.process = subprocess.Popen(
            [sys.executable, "-Sc", log_in, *COMMAND, *map(str, arguments)],
            cwd=folder,
            stdin=device,
            env={**os.environ, "TERM": "xterm", "COLUMNS": "200", "LINES": "50"},
        )
        os.close(device)
        self.raw = b""
        self._seen = 0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)

    @property
    def text(self):
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\r", "", self.raw.decode(errors="replace"))

    def sees(self, words):
        while (found := self.text.find(words, self._seen)) < 0:
            assert self._read(), f"{words!r} never came:\n{self.text}"
        self._seen = found + len(words)

    def answers(self, prompt, typed):
        self.sees(prompt)
        self.presses(f"{typed}\n")

    def presses(self, keys):
        os.write(self._screen, keys.encode())

    def exit_code(self):
        while self._read():
            pass
        return self.process.wait(PATIENCE)

    def _read(self):
        assert select.select([self._screen], [], [], PATIENCE)[0], f"stuck at:\n{self.text}"
        try:
            chunk = os.read(self._screen, 1 << 16)
        except OSError:  # How Linux says that the other end has closed.
            return False
        self.raw += chunk
        return bool(chunk)
