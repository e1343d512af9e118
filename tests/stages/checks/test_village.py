from dataclasses import replace

import numpy as np
import pytest
import shapely

from pipeline.stages.checks.passage import Obstacles
from pipeline.stages.checks.village import check_floors, check_plans, check_streets, check_ways_in
from pipeline.stages.model.character import Character
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.mesh import flat_mesh
from pipeline.stages.model.scene import Path

BODY = Character(0.4, 1.8, 0.5, 42.0, 0.9)
STREET = Path("high", np.array([[2.0, 0, 10], [38, 0, 10]]), 3.0)
GROUND = Heightfield(np.full((41, 41), -0.1), 1)
HOUSE = {
    "id": "a",
    "footprint": [[17, 13], [23, 13], [23, 19], [17, 19]],
    "at": [20, 0.4, 16],
    "door": [20, 0.4, 13],
    "apron": [20, 0, 11.5],
    "size": [5, 3, 5],
    "yaw": np.pi,
}


def slab(near, far, low, high):
    return [[17, low, near], [17, high, far], [23, high, far], [23, low, near]]


def wall(west, east, z=13, low=0):
    return [[west, low, z], [west, 3, z], [east, 3, z], [east, low, z]]


SOUND = [slab(11.5, 13, 0, 0.4), slab(13, 19, 0.4, 0.4), wall(17, 19.2), wall(20.8, 23), wall(19.2, 20.8, low=2.6)]


def breaches(house=HOUSE, quads=SOUND, ground=GROUND, keep_out=None, others=(), reach=8.0):
    obstacles = Obstacles.of([flat_mesh(np.array(quads, dtype=float), "stone")])
    found = [
        *check_floors([house], ground, ground, keep_out or shapely.Polygon(), 4.0),
        *check_plans([house, *others], [STREET]),
        *check_ways_in([house], [STREET], obstacles, ground, BODY, reach),
        *check_streets([STREET], obstacles, BODY),
    ]
    return {each.rule.name: each.worst for each in found if each.broken}


def raised(x, z, y):
    height = GROUND.height.copy()
    height[z, x] = y
    return replace(GROUND, height=height)


def test_a_sound_house_breaks_no_rule():
    assert breaches() == {}


@pytest.mark.parametrize(
    ("fault", "rule", "worst"),
    [
        ({"ground": raised(18, 17, 0.6)}, "floor", 0.2),
        ({"ground": raised(18, 17, -4.6)}, "footing", 5.0),
        ({"ground": raised(20, 12, 0.5)}, "apron", 0.36),
        ({"reach": 2.0}, "door to street", 3.0),
        ({"quads": [slab(11.5, 13, 0, 0.1), *SOUND[1:]]}, "step", 0.3),
        ({"quads": SOUND[1:]}, "step", np.inf),
        ({"quads": [*SOUND, wall(20.25, 20.8)]}, "way in", 0.25),
        ({"quads": [*SOUND, wall(19.2, 20.8, low=2.0)]}, "way in", 0.0),
        ({"quads": [*SOUND, wall(5, 7, z=11)]}, "clear street", 0.5),
        (
            {"others": [HOUSE | {"footprint": [[22, 13], [28, 13], [28, 19], [22, 19]], "at": [25, 0, 16]}]},
            "overlap",
            6,
        ),
        ({"house": HOUSE | {"footprint": [[17, 11], [23, 11], [23, 19], [17, 19]]}}, "overlap", 3),
        ({"quads": [*SOUND, [[5, 0.15, 9], [5, 0.15, 11], [8, 0.15, 11], [8, 0.15, 9]]]}, "paving", 0.15),
        ({"house": HOUSE | {"size": [7, 3, 5]}}, "room", 5),
        ({"keep_out": shapely.box(0, 12, 40, 40)}, "dry and free", 100),
    ],
)
def test_each_fault_breaks_its_own_rule_by_its_own_measure(fault, rule, worst):
    assert breaches(**fault) == {rule: pytest.approx(worst, abs=0.06)}
