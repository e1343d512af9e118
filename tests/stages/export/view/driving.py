"""Uses the editor's page as a person does."""

import contextlib
import io
import time

import numpy as np
import pytest
from PIL import Image

from pipeline import ConfigFiles
from pipeline.stages.export.live.session import Session
from pipeline.stages.serve import pinner

SCENE = {"x": 0, "y": 200, "width": 480, "height": 500}  # clear of the panel and of viser's notice about slow WebGL


@contextlib.contextmanager
def served(page, *overrides, files=None):
    from pipeline.stages.export.live.viewer import Viewer

    viewer = Viewer(Session(["view.triangles=10000", *overrides], files or ConfigFiles()), pinner, 0)
    try:
        page.goto(viewer.address)
        written(page, "view.triangles" if files is None else "pipeline")
        yield viewer
        page.goto("about:blank")
    finally:
        viewer.stop()


def written(page, override):
    command, refusal = page.locator("#command", has_text=override), page.locator("#state", has_text="Refused")
    command.or_(refusal).first.wait_for()
    assert not refusal.count(), page.inner_text("#error")
    page.get_by_text("Files are up to date.").wait_for()


def picture(page, unlike=None):
    """The scene, once it has come to rest and differs from an earlier picture."""
    last, deadline = None, time.monotonic() + 180
    while time.monotonic() < deadline:
        now = np.asarray(Image.open(io.BytesIO(page.screenshot(clip=SCENE))), int)
        differs = unlike is None or (np.abs(now - unlike).max(axis=2) > 40).sum() > 30
        if differs and now.std(axis=1).max() > 10 and np.array_equal(now, last):
            return now
        last = now
        page.wait_for_timeout(300)
    pytest.fail("the scene did not change")


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def pixel(page, viewer, point):
    """Where an (x, y, z), or the ground at an (x, z), is on the screen."""
    point = viewer.editor.things.on_ground(point)[0] if len(point) == 2 else np.asarray(point)
    camera, box = max(viewer.server.get_clients().items())[1].camera, page.locator("canvas").first.bounding_box()
    ahead = (camera.look_at - camera.position) / np.linalg.norm(camera.look_at - camera.position)
    right = np.cross(ahead, [0, 1, 0]) / np.hypot(*ahead[::2])
    across, down, depth = np.array([right, np.cross(ahead, right), ahead]) @ (point - camera.position)
    scale = box["height"] / 2 / np.tan(camera.fov / 2) / depth
    return box["x"] + box["width"] / 2 + across * scale, box["y"] + box["height"] / 2 + down * scale


def click(page, viewer, point):
    page.mouse.click(*pixel(page, viewer, point))


def drag(page, viewer, start, end):
    page.mouse.move(*pixel(page, viewer, start))
    page.mouse.down()
    page.mouse.move(*pixel(page, viewer, end), steps=4)
    page.mouse.up()
