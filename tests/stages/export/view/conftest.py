import os
import shutil

import pytest

from tests.godot import missing

WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
INSIDE = ("file:", "data:", "blob:", "http://127.0.0.1:", "ws://127.0.0.1:")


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
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("websocket", lambda socket: socket.url.startswith(INSIDE) or faults.append(socket.url))
    context.route(lambda url: not url.startswith(INSIDE), lambda to: (faults.append(to.request.url), to.abort()))
    yield page
    context.close()
    assert not faults
