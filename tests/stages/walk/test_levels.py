import math
import re

import pytest

from pipeline.stages.walk.command import walk_world
from tests.godot import godot
from tests.worlds import small_level

pytestmark = [pytest.mark.godot, pytest.mark.slow]

OBSTACLES = """
import numpy as np
from pipeline import stage
from pipeline.stages.deck.boxes import make_boxes, rotation_of, yaw_of
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.level import Level
from pipeline.stages.model.scene import Part, Scene


@stage(joins="parts")
def obstacle(level: Level, *, across: list[float] = (0.0,), size: list[float] = (1.0, 1.0, 1.0)) -> Scene:
    line = Polyline(next(road for road in level.roads if road.id == "main").points)
    heading = line.headings[line.piece_at(25.0)]
    centers = line.at(25.0) + np.c_[across] * [heading[1], 0, -heading[0]]
    boxes = make_boxes(centers, size, rotation_of(yaw_of(heading)), tag="wall", material="stone")
    return Scene((Part("Obstacle", "obstacles", boxes),))
"""


@pytest.fixture
def walked(tmp_path, shared_cache, monkeypatch):
    godot()
    (tmp_path / "road_obstacles.py").write_text(OBSTACLES)
    monkeypatch.chdir(tmp_path)
    return lambda *overrides: walk_world(*small_level(tmp_path), f"cache={shared_cache}", *overrides)


def faults(walked, across, size):
    keys = "plugins=[road_obstacles]", f"obstacle.across={across}", f"obstacle.size={size}", "walk.physics=jolt"
    return walked(*keys)[0].faults


def test_a_level_is_walked_and_driven_on_both_engines(walked):
    for trial in walked():
        assert trial.faults == []
        assert (trial.counts["road"], trial.counts["drive"]) == (6, 6)
        assert trial.counts["verge"] >= 8 and trial.counts["turn"] >= 4


def test_bollards_let_a_walker_through_and_stop_the_car(walked):
    found = faults(walked, [-0.8, 0.8], [0.4, 2, 0.4])
    stopped = [re.match(r"Driving .* the car stopped at x=(\S+) y=\S+ z=(\S+),", fault) for fault in found]
    places = [tuple(map(float, each.groups())) for each in stopped if each]
    assert len(places) >= 2
    assert all(20 < math.dist(place, (70, 220)) < 30 for place in places)
    assert not any(fault.startswith("Walking main") for fault in found)


def test_a_kerb_too_high_to_step_over_is_found_at_the_verge(walked):
    (fault,) = faults(walked, [3.2], [0.3, 0.8, 6])
    assert re.match("Walking off and on at the left verge of main, 25 m along, the character stopped.*Obstacle", fault)
