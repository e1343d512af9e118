import os
import shutil

import pytest

from pipeline import ConfigFiles
from pipeline.stages.export.live.session import Session
from tests.godot import missing
from tests.stages.export.view.recorder import Recorder
from tests.worlds import small_level

WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
INSIDE = ("file:", "data:", "blob:", "http://127.0.0.1:", "ws://127.0.0.1:")
VISERS_OWN = "Unable to preventDefault inside passive event listener invocation."  # on pressing anything draggable

LEVEL = """\
# Three spots round a hill.
defaults: [config, {override terrain: file}, _self_]
terrain: {path: hill.npy, cell: 4}
places:
  west: {at: [70, 220]}  # by the ford
  east: {at: [330, 240]}
  top: {at: [200, 110]}

# The council wants these.
roads:
  main: {from: west, to: east, class: road}
  climb: {from: top, to: main, class: track}
"""


@pytest.fixture
def level_file(tmp_path, monkeypatch):
    """The small level as a user's own file, in the working folder."""
    monkeypatch.chdir(tmp_path)
    small_level(tmp_path)
    (tmp_path / "level.yaml").write_text(LEVEL)
    return ConfigFiles(".", "level")


@pytest.fixture
def live(tmp_path, shared_cache):
    """Starts a session with no page."""
    started = []

    def live(*overrides, files=None):
        places = f"out={tmp_path / 'out'}", f"cache={shared_cache}"
        session, display = Session([*places, "targets=[markers]", *overrides], files or ConfigFiles()), Recorder()
        started.append((session, display))
        session.start(display)
        return session, display

    yield live
    for session, display in started:
        display.free.set()
        session.stop()


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        missing("Chromium is not on PATH, and CHROMIUM is not set")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=WEBGL)


@pytest.fixture
def page(browser):
    """A tab that fails its test on a console error, a dialog, or a request that would leave this machine."""
    context = browser.new_context(viewport={"width": 900, "height": 700})
    context.set_default_timeout(180_000)
    page, faults = context.new_page(), []
    page.on(
        "console",
        lambda message: message.type == "error" and message.text != VISERS_OWN and faults.append(message.text),
    )
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("websocket", lambda socket: socket.url.startswith(INSIDE) or faults.append(socket.url))
    context.route(lambda url: not url.startswith(INSIDE), lambda to: (faults.append(to.request.url), to.abort()))
    yield page
    context.close()
    assert not faults
