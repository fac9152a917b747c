"""Real VS Code (code-server), with a scratch home, the packaged extension and a browser to show it in."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.editor.vscode.window import PATIENCE, Window
from tests.support.scratch import REPOSITORY, TOOLS, scratch_environment, write_files

CODE_SERVER = [TOOLS / "editors/bin/node", TOOLS / "editors/share/code-server/out/node/entry.js"]
SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.acceptSuggestionOnEnter": "off",
    "editor.accessibilitySupport": "off",
    "editor.minimap.enabled": False,
    "extensions.ignoreRecommendations": True,
    # Autosave would hide unsaved edits.
    "files.autoSave": "off",
    "files.hotExit": "off",
    # It takes effect only in a traced editor.
    "gcontext.trace.server": "verbose",
    "git.enabled": False,
    # Any program on the machine that opens a port would raise a notification.
    "remote.autoForwardPorts": False,
    # Without this, a terminal's text is drawn on a canvas and cannot be read.
    "terminal.integrated.gpuAcceleration": "off",
    "workbench.editor.languageDetection": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
}


def package_extension():
    subprocess.run(["npm", "run", "--silent", "package"], cwd=REPOSITORY, check=True)
    return REPOSITORY / "dist/gcontext-ls.vsix"


@contextmanager
def launch_browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        # Unlike a Playwright route, this holds up no request while a test is blocked, as in `Popen.wait`.
        only_loopback = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=only_loopback)
        yield browser
        browser.close()


class Editor:
    """One installation. All that it writes is under `folder`."""

    def __init__(self, folder, browser, *, settings=None, variables=None, traced=False, asks_for_trust=False):
        self.folder, self.browser = folder, browser
        self.home = folder / "home"
        self.store = self.home / ".gcontext/.env"
        # macOS keeps editor data under a path with a space, too.
        self.data = folder / "user data"
        self.environments = self.data / "User/globalStorage/gcontext.gcontext-ls/environments"
        self.home.mkdir(parents=True)
        # code-server is a remote editor, which takes machine-scoped settings from the second file alone.
        written = json.dumps(SETTINGS | (settings or {}))
        write_files(self.data, dict.fromkeys(["User/settings.json", "Machine/settings.json"], written))
        self.variables = scratch_environment(self.home) | {
            "EXTENSIONS_GALLERY": "{}",
            # Should a setting fail to apply, a test must still not reach the public cloud.
            "GCONTEXT_API_URL": "http://127.0.0.1:9",
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            # Keeps the editor from replacing these variables with those of a login shell.
            "VSCODE_CLI": "1",
            **(variables or {}),
        }
        # A closing page may fail to say goodbye. Its extensions would then live on for three hours.
        self._options = ["--reconnection-grace-time", "30"]
        if traced:
            self._options += ["--log", "trace"]
        if not asks_for_trust:
            self._options.append("--disable-workspace-trust")

    def _command(self, *options):
        places = ["--user-data-dir", self.data, "--extensions-dir", self.folder / "extensions"]
        return [*CODE_SERVER, *places, "--config", self.folder / "config.yaml", *options]

    def install(self, vsix):
        command = self._command("--install-extension", vsix, "--force")
        subprocess.run(command, env=self.variables, check=True, capture_output=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        options = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"]
        output = self.folder / "editor.log"
        with output.open("w") as log:
            self.process = subprocess.Popen(
                self._command(*options, "--disable-proxy", *self._options),
                env=self.variables,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + PATIENCE
        while not (listening := re.search(r"listening on http://([\d.:]+)", output.read_text())):
            assert self.process.poll() is None and time.monotonic() < deadline, output.read_text()
            time.sleep(0.05)
        self.address = listening[1]

    def kill(self):
        """As a power cut would: nothing gets to clean up."""
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def command_lines(self):
        """Those of the processes that the editor has started, at any depth, by process id."""
        listing = subprocess.check_output(["ps", "-eww", "-o", "pid=,ppid=,args="], text=True, errors="replace")
        rows = [line.split(None, 2) for line in listing.splitlines()]
        found, parents = {}, {self.process.pid}
        while children := {int(pid): line for pid, parent, line in rows if int(parent) in parents}:
            found |= children
            parents = children.keys()
        return found

    @contextmanager
    def window(self, folder, **appearance):
        """A window on a folder. It may come up before the extension does."""
        context = self.browser.new_context(**{"viewport": {"width": 1400, "height": 1000}} | appearance)
        context.set_default_timeout(PATIENCE * 1000)
        context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
        page = context.new_page()
        kind = "workspace" if folder.suffix == ".code-workspace" else "folder"
        page.goto(f"http://{self.address}/?{urlencode({kind: folder})}")
        expect(page.locator(".statusbar")).to_be_visible()
        window = Window(page, folder, self)
        try:
            if kind == "workspace":
                window.wait_for_folders()
            yield window
        except Exception:
            window.record_failure()
            raise
        finally:
            # Leaving the page tells the editor that the window has closed, and not just lost its connection.
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto("about:blank")
            context.close()

    def log(self):
        """What the extension has logged, in all windows. The last character may be half written."""
        logs = self.data.glob("logs/*/*/gcontext.gcontext-ls/*.log")
        return "".join(path.read_text(errors="replace") for path in sorted(logs))
