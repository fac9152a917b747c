"""One browser and one packaged extension serve every VS Code test, and most tests share an editor too."""

from contextlib import ExitStack, contextmanager

import pytest

from tests.editor.vscode.editor import Editor, launch_browser, package_extension
from tests.editor.vscode.sample import KEY, WORKSPACE
from tests.support.runs import write_store
from tests.support.scratch import write_files


@pytest.fixture(scope="session")
def vsix():
    return package_extension()


@pytest.fixture(scope="session")
def chromium():
    with launch_browser() as browser:
        yield browser


@contextmanager
def started_editor(folder, chromium, vsix, **options):
    editor = Editor(folder, chromium, **options)
    editor.install(vsix)
    with editor:
        yield editor


@pytest.fixture(scope="session")
def editor(tmp_path_factory, chromium, vsix):
    with started_editor(tmp_path_factory.mktemp("editor"), chromium, vsix) as started:
        yield started


@pytest.fixture
def own_editor(tmp_path, chromium, vsix):
    """Starts an editor for this test alone. The extension has never run in it."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(started_editor(tmp_path / "editor", chromium, vsix, **options))


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "my workspace", WORKSPACE)


@pytest.fixture(scope="module")
def module_window(editor, tmp_path_factory):
    write_store(editor.home, BILLING_API_KEY=KEY)
    # Or the workspaces of earlier modules would count as other users of the same names.
    (editor.home / ".gcontext/profiles.json").unlink(missing_ok=True)
    with editor.window(write_files(tmp_path_factory.mktemp("shared") / "my workspace", WORKSPACE)) as window:
        window.wait_for_server()
        yield window


@pytest.fixture
def window(module_window):
    """A window on the sample workspace, with no file open. The tests of one module share both."""
    yield module_window
    module_window.tidy()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A failure in a shared window leaves a picture of it."""
    try:
        return (yield)
    except Exception:
        if window := item.funcargs.get("window"):
            window.record_failure()
        raise
