from collections import ChainMap

import numpy as np
import pytest
import xarray as xr
from scipy.ndimage import gaussian_filter

from pipeline.stages.export import detail
from pipeline.stages.export.detail import exact_at
from pipeline.stages.export.godot.own_art import OwnArt
from pipeline.stages.export.godot.terrain_meshes import drawn_blocks, terrain_mesh_files, terrain_scene_files
from pipeline.stages.export.godot.terrain_shapes import solid_tiles, terrain_shape_files, terrain_solid_file
from pipeline.stages.export.land_colours import GRAVEL
from pipeline.stages.export.landscape import corner_of, landscape_blocks
from pipeline.stages.export.terrain_detail import block_squares, ground_blocks, land_heights, terrain_detail
from pipeline.stages.export.water_meshes import water_meshes
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.earthwork import Pad
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.masks import Tints
from pipeline.stages.model.water import River
from tests.godot import ask_godot
from tests.stages.ground.sketches import Dug, hill, road, square, surface, tops, zigzag

SITE = {"way_ends": xr.Dataset(attrs={"ends": [[10.0, 10.0], [30.0, 20.0]]})}


def hills(rows, cols, cell=2.0, seed=0, rough=0.02, steep=60.0, voids=False, **attrs):
    rng = np.random.default_rng(seed)
    height = cell * (steep * gaussian_filter(rng.normal(size=(rows, cols)), 9) + rough * rng.normal(size=(rows, cols)))
    height += 100 + 0.05 * cell * np.arange(cols)
    if voids:
        height[:5, :9] = height[40:47, 60:70] = height[30, 30] = np.nan
    return Dug(Heightfield(height, cell, **attrs)).ground


def detail_of(ground, **changes):
    squares = {item.key: block_squares(item=item.value) for item in ground_blocks(ground)}
    keys = {"tolerance": 0.1, "triangles": 10**6, "exact_up_to": 0, "reach": 20} | changes
    return terrain_detail(ground, squares, land_heights(ground), Tints(), SITE, **keys)


def shape_files(ground, jolt_triangles):
    tiles = solid_tiles(ground, jolt_triangles=jolt_triangles)
    return dict(ChainMap(terrain_solid_file(tiles), *(terrain_shape_files(item=item.value) for item in tiles.items)))


def mesh_files(ground, detail):
    blocks = (terrain_mesh_files(item=item.value) for item in drawn_blocks(ground, detail))
    return dict(ChainMap(terrain_scene_files(ground, art=OwnArt()), *blocks))


def meshes_of(ground, detail):
    blocks = landscape_blocks(ground, detail)
    return {chunk: mesh for item in blocks for chunk, mesh in item.value.meshes(levels=True).items()}


def exact(ground, points):
    plain = detail_of(ground)
    return plain.replaced(rank=exact_at(plain.tiled("rank"), detail.chunk_cells(ground.shape), ground.cell, points))


def drawn(ground, details, level=lambda mesh: mesh.triangles):
    """Every triangle's corners in the world."""
    meshes, metres = meshes_of(ground, details), detail.chunk_cells(ground.shape) * ground.cell
    return np.concatenate([(m.positions + corner_of(*chunk, metres))[level(m)] for chunk, m in meshes.items() if m])


def areas(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 1] / 2


def errors(terrain, triangles):
    x, y, z = triangles.mean(axis=1).T
    return np.abs(y - ground_at(terrain, x, z))


def test_a_small_terrain_is_drawn_exactly_and_its_voids_are_left_open():
    terrain = hills(70, 101, voids=True)
    detail = detail_of(terrain, exact_up_to=10**5)
    triangles = drawn(terrain, detail)
    assert errors(terrain, triangles).max() < 1e-4
    z, x = np.mgrid[:69, :100] * 2.0
    assert len(triangles) == sum(np.isfinite(ground_at(terrain, x + d, z + d)).sum() for d in (0.5, 1.5))


@pytest.mark.parametrize("seed", range(4))
def test_no_mix_of_levels_leaves_a_crack_or_an_overlap(seed):
    terrain, rng = hills(129, 193, seed=seed), np.random.default_rng(seed)
    detail = exact(terrain, rng.uniform(0, 256, (20, 2)))

    def any_level(mesh):
        assert mesh.levels
        return [mesh.triangles, *(triangles for _, triangles in mesh.levels)][rng.integers(len(mesh.levels) + 1)]

    triangles = drawn(terrain, detail, any_level)
    assert areas(triangles).min() > 0
    assert areas(triangles).sum() == 256 * 384
    edges = {
        (*a, *b)
        for corners in triangles[..., ::2].tolist()
        for a, b in zip(corners, corners[1:] + corners[:1], strict=True)
    }
    unshared = [(x, z, u, v) for x, z, u, v in edges if (u, v, x, z) not in edges]
    assert all((x == u and x in (0, 384)) or (z == v and z in (0, 256)) for x, z, u, v in unshared)


def test_gentle_ground_is_drawn_near_the_tolerance_with_far_fewer_triangles():
    terrain = hills(257, 193, steep=10, rough=0.002)
    detail = detail_of(terrain)
    triangles = drawn(terrain, detail)
    assert errors(terrain, triangles).max() < 0.2
    assert len(triangles) < 2 * 256 * 192 / 8


def test_a_tight_budget_is_kept_and_is_spent_near_the_way():
    terrain = hills(400, 517, rough=0.2, voids=True)
    detail = detail_of(terrain, triangles=40_000)
    triangles = drawn(terrain, detail)
    assert 20_000 < len(triangles) <= 40_000
    near, far = (
        errors(terrain, triangles[where.all(axis=(1, 2))])
        for where in (triangles[..., ::2] < 60, triangles[..., ::2] > 500)
    )
    assert np.nanmean(near) < np.nanmean(far) / 4


def test_a_budget_too_tight_for_the_tolerance_is_reported():
    assert "export.triangles" in detail_of(hills(200, 200, rough=0.5), triangles=10_000, reach=1000).notes[0]


def test_chosen_cells_stay_exact_in_the_coarsest_mesh():
    terrain = hills(130, 200, rough=0.3)
    triangles = drawn(terrain, exact(terrain, np.array([[127.0, 71.0]])).replaced(threshold=255))
    assert len(triangles) < 400
    assert (np.abs(triangles[..., ::2] - [127, 71]) == 1).all(axis=(1, 2)).sum() == 2


def test_the_sea_stops_at_the_edge_of_a_map_that_it_does_not_surround():
    coast, sunk = (water_meshes(hills(20, 30, sea_level=level))["Sea"].positions for level in (90.0, 500.0))
    assert coast.max(axis=0)[::2].tolist() == [58, 38]
    assert sunk.max(axis=0)[0] > 400
    assert water_meshes(hills(20, 30)) == {}


@pytest.mark.godot
def test_a_void_in_a_tiles_corner_leaves_its_bounds_finite(tmp_path):
    terrain = hills(50, 80, cell=1.0, voids=True)
    bounds = ask_godot(
        tmp_path,
        """
        var shape = load("res://godot/world/terrain/solid/tile_0_0.res")
        return [shape.get_min_height(), shape.get_max_height()]
        """,
        shape_files(terrain, jolt_triangles=0),
    )
    tile = terrain.height[:, :65]
    assert bounds == pytest.approx([np.nanmin(tile), np.nanmax(tile)], abs=0.01)


@pytest.mark.godot
@pytest.mark.parametrize("engine", ["GodotPhysics3D", "Jolt Physics"])
@pytest.mark.parametrize(("cell", "rough"), [(1.0, 0.1), (30.0, 0.3)])
def test_rays_and_meshes_in_godot_match_the_ground_to_a_centimetre(tmp_path, engine, cell, rough):
    terrain = hills(150, 203, cell, rough=rough, voids=True)
    files = shape_files(terrain, jolt_triangles=10**6) | mesh_files(terrain, detail_of(terrain, exact_up_to=10**5))
    files["project.godot"] = f'[physics]\n3d/physics_engine="{engine}"\n'.encode()
    points = np.random.default_rng(1).uniform([-2, -2], [204, 151], (4000, 2)) * cell
    hits, middles = ask_godot(
        tmp_path,
        f"""
        root.add_child(load("res://godot/world/terrain/solid.tscn").instantiate())
        root.add_child(load("res://godot/world/terrain/meshes.tscn").instantiate())
        await physics_frame
        await physics_frame
        var hits = []
        for p in {points.tolist()}:
            var ray = PhysicsRayQueryParameters3D.create(Vector3(p[0], 3000, p[1]), Vector3(p[0], -3000, p[1]))
            var hit = root.world_3d.direct_space_state.intersect_ray(ray)
            hits.append(hit.position.y if hit else null)
        var middles = []
        for chunk in root.get_node("Meshes").get_children():
            var arrays = chunk.mesh.surface_get_arrays(0)
            for first in range(0, arrays[Mesh.ARRAY_INDEX].size(), 3 * 37):
                var p = chunk.position
                for corner in 3:
                    p += arrays[Mesh.ARRAY_VERTEX][arrays[Mesh.ARRAY_INDEX][first + corner]] / 3
                middles.append([p.x, p.y, p.z])
        return [hits, middles]
        """,
        files,
    )
    np.testing.assert_allclose(np.array(hits, float), ground_at(terrain, *points.T), atol=0.01, rtol=0)
    assert errors(terrain, np.array(middles)[:, None]).max() < 0.01


def dug_hills():
    """A hairpin road, a ledge with a wall, and a floor, on rough ground."""
    terrain = hill(lambda x, z: 100 + np.interp(z, [0, 130, 190], [-10, 16, 90]) + np.sin(x / 5) * np.cos(z / 7), 190)
    roads = [zigzag("road", (50, 50), 100, turn=0.2), road("ledge", [[20, 150, 156], [170, 156, 162]], "track")]
    dug = Dug(terrain, roads, (Pad("floor", square(130.4, 30.7, 30), 98, walled=True),))
    floor = np.insert(np.random.default_rng(0).uniform([130.4, 30.7], [160.4, 60.7], (500, 2)), 1, 98.03, axis=1)
    return dug, np.concatenate([floor, *(surface(each, [-1, -0.4, 0.3, 1])[::5].reshape(-1, 3) for each in roads)])


@pytest.mark.parametrize("level", [0, 2, -1])
def test_no_level_of_detail_comes_through_a_road_or_a_floor_or_drops_from_under_it(level):
    dug, points = dug_hills()
    detail = detail_of(dug.ground, tolerance=1.0)

    def chosen(mesh):
        return [mesh.triangles, *(triangles for _, triangles in mesh.levels)][min(level, len(mesh.levels))]

    triangles = drawn(dug.ground, detail, chosen)
    assert len(triangles) < 190 * 190
    over = points[:, 1] - tops(triangles, points)
    assert over.min() > 0
    assert np.abs(over - dug.over(points)).max() < 0.02


def test_cuts_and_fills_are_drawn_as_bare_earth_in_green_land():
    ground = Dug(hill(lambda x, z: 10, 64), [road("a", [[5, 7, 32], [59, 12.4, 32]])]).ground
    mesh = meshes_of(ground, detail_of(ground).replaced(threshold=0))[0, 0]
    moved = ground.moved[mesh.positions[:, 2].astype(int), mesh.positions[:, 0].astype(int)]
    red, green, _ = mesh.colours.T.astype(int)
    assert (red > green)[np.abs(moved) > 1].all()
    assert (red < green)[np.abs(mesh.positions[:, 2] - 32) > 15].mean() > 0.95


def test_a_rivers_bed_is_gravel_and_its_cut_banks_stay_green():
    points = np.linspace([0, 8.5, 32], [64, 8, 32], 17)
    river = River("a", points, *(np.full(17, metres) for metres in (6.0, 1.0, 5.0)), "edge")
    ground = Dug(hill(lambda x, z: 10, 64, rivers=(river,))).ground
    colours = meshes_of(ground, detail_of(ground).replaced(threshold=0))[0, 0].colours.reshape(65, 65, 3)
    assert (colours[32] == GRAVEL).all()
    assert ground.moved[37, 30] < -0.3
    assert colours[37, 30, 1] > colours[37, 30, 0]


def test_chunks_have_the_same_colours_and_normals_where_they_meet():
    ground = hills(65, 129)
    west, east = (meshes_of(ground, detail_of(ground).replaced(threshold=0))[0, col] for col in (0, 1))
    for name in ("colours", "normals"):
        np.testing.assert_array_equal(getattr(west, name)[64::65], getattr(east, name)[::65])


@pytest.mark.godot
@pytest.mark.parametrize("engine", ["GodotPhysics3D", "Jolt Physics"])
def test_both_engines_hold_dug_ground_to_a_centimetre(tmp_path, engine):
    dug, points = dug_hills()
    files = shape_files(dug.ground, 10**6) | {"project.godot": f'[physics]\n3d/physics_engine="{engine}"\n'.encode()}
    hits = ask_godot(
        tmp_path,
        f"""
        root.add_child(load("res://godot/world/terrain/solid.tscn").instantiate())
        await physics_frame
        await physics_frame
        var hits = []
        for p in {points[:, ::2].tolist()}:
            var ray = PhysicsRayQueryParameters3D.create(Vector3(p[0], 300, p[1]), Vector3(p[0], 0, p[1]))
            hits.append(root.world_3d.direct_space_state.intersect_ray(ray).position.y)
        return hits
        """,
        files,
    )
    np.testing.assert_allclose(points[:, 1] - hits, dug.over(points), atol=0.01, rtol=0)


@pytest.mark.parametrize("chunk", [64, 512])
def test_ranks_that_are_not_held_are_those_that_would_be(chunk, monkeypatch):
    random = np.random.default_rng(0)
    sides = [2 << level for level in range(chunk.bit_length() - 1)]
    squares = [random.integers(0, 255, (1536 // side, 1024 // side), np.uint8) for side in sides]
    held = detail.sample_ranks(squares)
    monkeypatch.setattr(detail, "MOST_HELD", 0)
    assert np.array_equal(detail.sample_ranks(squares), held)
