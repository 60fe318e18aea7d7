"""The pages in a real browser. These tests need the Python package, Playwright, and Chromium on PATH."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

COMMAND = Path(sys.executable).with_name("swarmboy")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("SWARMBOY_CHROMIUM") or shutil.which("chromium")
    assert path, "install Chromium, or name it in SWARMBOY_CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """A laptop's window, in which no script may fail."""
    page, errors = browser.new_page(viewport={"width": 1366, "height": 680}), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


class Play:
    """A running `swarmboy play`."""

    def __init__(self, folder, arguments):
        command = [COMMAND, "play", "--no-open", "--json", "--backend", "cpu", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, cwd=folder, text=True, **pipes)
        started = "".join(self.process.stdout.readline() for _ in range(4))
        assert started, self.process.stderr.read()
        self.url, self.port = json.loads(started)["url"], json.loads(started)["port"]

    def stop(self):
        """Presses Ctrl-C, and returns what the command then says."""
        self.process.send_signal(signal.SIGINT)
        said = self.process.communicate()[1]
        assert self.process.returncode == 0, said
        return said


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Starts `swarmboy play` in an empty folder, which is also the current one."""
    monkeypatch.chdir(tmp_path)
    started = []

    def start(*arguments):
        started.append(Play(tmp_path, arguments))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.communicate()


@pytest.fixture
def command(tmp_path):
    """Runs the installed command in the test's folder, and returns what it prints."""
    return lambda *arguments: subprocess.check_output([COMMAND, *arguments], cwd=tmp_path, text=True)
