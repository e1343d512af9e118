"""Godot's bake, on one tile made by hand, and as a build runs it."""

import sys

import numpy as np
import pytest
import shapely

from pipeline import InputError, arguments, build
from pipeline.stages.deck.boxes import make_boxes, rotation_of
from pipeline.stages.export.navigation.bake import navigation_bake
from pipeline.stages.export.navigation.seams import islands_of, sewn
from pipeline.stages.export.navigation.source import Patch, navigation_source, solid_faces
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Instances, Part
from pipeline.stages.model.water import Lake
from pipeline.stages.surroundings.godot import godot_version
from tests.godot import godot
from tests.worlds import small_level

FAR = 40  # tiles from the origin


def boxes(centers, sizes, yaw=0.0):
    return solid_faces(Part("a", "a", make_boxes(centers, sizes, rotation_of(yaw), tag="wall", material="stone")))


def hut(x, z, yaw, door):
    """6 m square, with a gap in one wall."""
    side = (6 - door) / 2
    walls = [((0, -3), (6, 0.3)), ((-3, 0), (0.3, 6)), ((3, 0), (0.3, 6))]
    walls += [((way * (3 - side / 2), 3), (side, 0.3)) for way in (-1, 1)]
    plan, sizes = np.array(walls).transpose(1, 0, 2)
    turned = plan @ [[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]] + [x, z]
    return boxes(np.insert(turned, 1, 11.5, axis=1), np.insert(sizes, 1, 3, axis=1), yaw)


@pytest.fixture(scope="module")
def tile():
    """Level at 10 m but for a hill, a cliff and a lake. Gives the ground and the island under a point, if any."""
    shift = np.array([256.0 * FAR, 0, 0])
    z, x = np.mgrid[0:129:2, 0:129:2]
    height = 10 + 9 * np.exp(-((x - 96) ** 2 + (z - 96) ** 2) / 15**2) - 3 * (np.hypot(x - 100, z - 30) < 12)
    height += np.clip(z - 116, 0, 4) * 2
    ground = Heightfield(height, 2.0, lakes=(Lake((100 + shift[0], 30), 14, 9.5),), origin=(shift[0], 0))
    faces = [hut(8 + 11 * n, 10.3, 0.2 * n, 1.7) for n in range(5)] + [hut(10, 30, 0, 0.7)]
    faces += [boxes([[30, 10, 30]], [6, 0.12, 6]), boxes([[45, 10, 30]], [6, 0.4, 6])]
    trunk = Instances("pine", (), np.array([[30.0, 10, 90]]) + shift, np.zeros(1), np.ones(1), (0.5, 4, 0.5))
    source = navigation_source(item=Patch(ground, np.concatenate(faces) + shift, (trunk,), ()))
    keys = arguments(navigation_bake) | {"version": godot_version(godot())}
    points, triangles, _ = sewn(navigation_bake(source, key=(0, FAR), **keys).faces, np.empty((0, 3)), 1.0)
    plans, islands = shapely.polygons(points[triangles][..., ::2]), islands_of(triangles)

    def island_at(x, z):
        return next(iter(islands[shapely.intersects_xy(plans, x + shift[0], z)]), None)

    return ground, points[triangles[islands == island_at(60, 60)]], island_at


@pytest.mark.godot
@pytest.mark.slow
class TestOneTile:
    def test_doors_are_open_at_any_angle_unless_too_narrow(self, tile):
        island_at = tile[2]
        assert [island_at(8 + 11 * n, 10.3) for n in range(5)] == [island_at(60, 60)] * 5
        assert island_at(10, 30) not in (None, island_at(60, 60))

    def test_it_crosses_only_the_steps_and_slopes_that_a_stock_character_does(self, tile):
        island_at = tile[2]
        assert island_at(30, 30) == island_at(96, 96) == island_at(5, 110) == island_at(120, 5) is not None
        assert island_at(60, 60) not in (island_at(45, 30), island_at(60, 124))

    def test_it_keeps_off_water_and_trunks(self, tile):
        island_at = tile[2]
        assert [island_at(100, 30), island_at(110, 30), island_at(30, 90), island_at(30.6, 90)] == [None] * 4
        assert island_at(32, 90) == island_at(115, 30) == island_at(60, 60)

    def test_it_lies_on_the_ground(self, tile):
        ground, faces, _ = tile
        x, y, z = faces.mean(axis=1).T
        assert np.abs(y - ground_at(ground, x, z)).max() < 0.6


def baked(world):
    return [each["name"] for each in world.stages if "navigation_bake" in each["name"] and each["status"] == "ran"]


@pytest.mark.godot
@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the other Godot is a shell script")
def test_a_tile_is_baked_again_only_for_its_own_geometry_or_another_godot(bake, tmp_path):
    other = tmp_path / "other"
    other.write_text(f'#!/bin/sh\ncase "$*" in *--version*) cat "$0.version";; *) exec "{godot()}" "$@";; esac\n')
    other.chmod(0o755)
    (tmp_path / "other.version").write_text("4.6.0")
    level = *small_level(tmp_path), "export.navmesh=true", "targets=[navigation_surface]", f"walk.godot={other}"
    level = *level, "navigation.reach=0", "plugins=[examples.stone_circle]", "stone_circle.at=[60,60]"
    assert 1 < len(baked(first := bake(*level))) < 4
    assert baked(bake(*level, "stone_circle.at=[70,60]")) == ["navigation_bake[0,0]"]
    (tmp_path / "other.version").write_text("4.6.1")
    assert sorted(baked(bake(*level))) == sorted(baked(first))
    with pytest.raises(InputError, match=r"export\.godot_version: expected Godot 4\.7, found 4\.6\.1"):
        bake(*level, 'export.godot_version="4.7"')
    with pytest.raises(InputError, match=r"4 tiles .* navigation\.max_tiles, is 3\. Give navigation\.reach"):
        bake(*level, "navigation.reach=null", "navigation.max_tiles=3")


def test_without_godot_the_key_is_refused_before_anything_is_built(tmp_path, monkeypatch):
    monkeypatch.delenv("GODOT", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"export\.navmesh: .* not on PATH.* walk\.godot or in the GODOT"):
        build("export.navmesh=true", f"out={tmp_path / 'out'}", f"cache={tmp_path / 'cache'}")
    assert list(tmp_path.iterdir()) == []
