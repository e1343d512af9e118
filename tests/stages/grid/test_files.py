import json

import numpy as np
import pytest

from pipeline.stages.export.grid import grid_chunk_files, grid_files, grid_map_files
from pipeline.stages.grid.cubes import skin_of, spawn_points, tiles_of
from pipeline.stages.grid.finding import FaceFinder
from pipeline.stages.grid.kinds import NAMES, TOPS
from pipeline.stages.grid.parts import grid_parts
from pipeline.stages.grid.picture import grid_picture
from pipeline.stages.grid.shape import areas, centroids
from pipeline.stages.model.mesh import flat_mesh
from tests.godot import ask_godot, gltf_problems
from tests.stages.grid.grids import chunk_of, grid_of, terrain_of, two_squares, typed, welded

PROBE = """
root.add_child(load("res://%s").instantiate())
var bodies = []
for marker in get_nodes_in_group("grid_spawns"):
    var body = CharacterBody3D.new()
    body.add_child(CollisionShape3D.new())
    body.get_child(0).shape = CapsuleShape3D.new()
    body.position = marker.global_position + Vector3.UP * 2
    bodies.append(body)
await physics_frame
await physics_frame
var hits = []
for ray in JSON.parse_string(FileAccess.get_file_as_string("res://rays.json")):
    var query = PhysicsRayQueryParameters3D.create(Vector3(ray[0], ray[1], ray[2]), Vector3(ray[3], ray[4], ray[5]))
    var hit = root.world_3d.direct_space_state.intersect_ray(query)
    hits.append([hit.collider.name, hit.position.x, hit.position.y, hit.position.z] if hit else null)
for body in bodies:
    root.add_child(body)
for frame in 60:
    await physics_frame
    for body in bodies:
        body.velocity = Vector3.DOWN * 5
        body.move_and_slide()
var triangles = 0
for node in root.find_children("*", "MeshInstance3D", true, false):
    triangles += node.mesh.get_faces().size() / 3
return {
    "hits": hits,
    "triangles": triangles,
    "feet": bodies.map(func(body): return [body.position.x, body.position.y - 1, body.position.z]),
}
"""


def probe(folder, files, scene, starts, ends):
    rays = json.dumps(np.hstack([starts, ends]).tolist()).encode()
    return ask_godot(folder, PROBE % scene, {**files, "rays.json": rays})


def assert_solid(folder, files, scene, grid):
    """Rays land on every face's top, in its kind's body, and a character dropped on each spawn marker stands."""
    corners = grid["points"].values[grid["quads"].values]
    x, z = np.einsum("k,fkd->df", [0.7, 0.15, 0.1, 0.05], corners)
    tops = np.column_stack([x, grid["height"], z])
    found = probe(folder, files, scene, tops + np.array([0, 50, 0]), tops - (0, 50, 0))
    assert [hit[0].lower() for hit in found["hits"]] == [NAMES[kind] for kind in grid["kind"].values]
    assert np.array([hit[1:] for hit in found["hits"]]) == pytest.approx(tops, abs=1e-3)
    assert np.array(found["feet"]) == pytest.approx(spawn_points(typed(grid)), abs=0.02)
    return found


def test_sides_that_touch_are_left_out():
    assert len(skin_of(typed(two_squares([1, 1]))).polygons) == 2 + 6
    stepped = skin_of(typed(two_squares([1, 3]))).polygons
    (between,) = stepped[(stepped[..., 0] == 1).all(axis=1)]
    assert len(stepped) == 2 + 7
    assert sorted(between[:, 1]) == [1, 1, 3, 3]


@pytest.mark.parametrize("terrain", [None, terrain_of(lambda x, z: np.where(abs(x - 90) < 9, np.nan, np.sin(z) + x))])
def test_the_skin_faces_outward_and_holds_the_cubes_volume(terrain):
    grid = grid_of(terrain=terrain)
    mesh = flat_mesh(skin_of(typed(grid)).polygons - (0, grid.attrs["base"], 0), "#ffffff")
    cubes = areas(grid["points"].values, grid["quads"].values) * (grid["height"].values - grid.attrs["base"])
    assert np.linalg.det(mesh.positions[mesh.triangles]).sum() / 6 == pytest.approx(np.nansum(cubes))


def test_a_large_grid_is_split_into_tiles_that_lose_nothing():
    grid = grid_of(rings=30)
    tiles = tiles_of(typed(grid))
    assert len(tiles) > 3
    assert sorted(np.concatenate([tile.face for tile in tiles])) == sorted(skin_of(typed(grid)).face)


def test_the_gltf_is_valid():
    assert gltf_problems(grid_files(grid_parts(typed(grid_of())))["grid.glb"]) == []


@pytest.mark.godot
def test_godot_reads_the_gltfs_cubes_and_markers(tmp_path):
    grid = grid_of()
    script = """
    var document = GLTFDocument.new()
    var state = GLTFState.new()
    document.append_from_file("res://grid.glb", state)
    var scene = document.generate_scene(state)
    root.add_child(scene)
    var markers = scene.find_children("spawn_*").map(func(node): return node.position)
    return [scene.find_child("tile_0").mesh.get_faces().size() / 3, markers.map(func(at): return [at.x, at.y, at.z])]
    """
    triangles, markers = ask_godot(tmp_path, script, grid_files(grid_parts(typed(grid))))
    assert triangles == 2 * len(skin_of(typed(grid)).polygons)
    assert np.array(markers) == pytest.approx(spawn_points(typed(grid)), abs=1e-4)


@pytest.mark.godot
def test_the_scene_is_solid_in_godot(tmp_path):
    grid = grid_of()
    found = assert_solid(tmp_path, grid_files(grid_parts(typed(grid))), "grid/grid.tscn", grid)
    assert found["triangles"] == 2 * len(skin_of(typed(grid)).polygons)


@pytest.mark.godot
def test_cliffs_stop_rays_in_godot(tmp_path):
    grid = grid_of()
    height, neighbours = grid["height"].values, grid["neighbours"].values
    low, side = np.nonzero((neighbours >= 0) & (height[neighbours] > height[:, None]))
    high = neighbours[low, side]
    middles = centroids(grid["points"].values, grid["quads"].values)
    starts, ends = (np.insert(middles[faces], 1, height[low] + 0.4, axis=1) for faces in (low, high))
    hits = probe(tmp_path, grid_files(grid_parts(typed(grid))), "grid/grid.tscn", starts, ends)["hits"]
    assert len(hits) > 100
    beyond = np.array([hit[1:] for hit in hits]) * 0.99 + ends * 0.01
    assert (FaceFinder(grid)(beyond[:, ::2]) == high).all()


@pytest.mark.godot
def test_a_map_of_chunks_is_solid_in_godot(tmp_path):
    chunks = {key: chunk_of(key, "grid.rings=4") for key in [(-1, 0), (0, -1), (0, 0)]}
    whole = welded(chunks)
    files = grid_map_files(chunks)
    for key, chunk in chunks.items():
        files |= grid_chunk_files(grid_parts(typed(chunk)), key=key)
    assert_solid(tmp_path, files, "chunks/map.tscn", whole)


def test_the_picture_has_east_on_the_right():
    image = grid_picture(typed(two_squares([1, 1])), 200)
    assert image.size == (200, 104)
    assert [list(image.getpixel((x, 50))) for x in (50, 150)] == TOPS[1:3].tolist()
