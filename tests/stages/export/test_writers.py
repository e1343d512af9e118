import numpy as np
import pytest

from pipeline import BuildError
from pipeline.stages.deck.boxes import corners_of, make_boxes, rotation_of
from pipeline.stages.export.gltf import glb
from pipeline.stages.export.godot.parts import PartWriter
from pipeline.stages.export.godot.tscn import Scene
from pipeline.stages.export.shapes import drawn
from pipeline.stages.export.tree import Node
from pipeline.stages.model.scene import Part
from tests.godot import ask_godot, gltf_problems

BOXES = make_boxes(
    [[1, 2, 3], [20, 0, -5]],
    [[4, 0.4, 9], [1, 2, 3]],
    rotation_of([0.7, 0], [0.3, 0]),
    tag=["floor", "wall"],
    material=["concrete", "#102030"],
)
PART = Part("Boxes", "boxes", BOXES)


def test_every_face_of_a_box_looks_outward():
    mesh = drawn(PART)["concrete"]
    a, b, c = mesh.positions[mesh.triangles].transpose(1, 0, 2)
    assert (np.einsum("ij,ij->i", np.cross(b - a, c - a), a - [1, 2, 3]) > 0).all()
    assert (np.einsum("ij,ij->i", mesh.normals, mesh.positions - [1, 2, 3]) > 0).all()


@pytest.mark.godot
def test_godot_draws_and_collides_with_a_tilted_box_where_it_is(tmp_path):
    writer = PartWriter("deep", "deep/parts")
    writer.write("deep/boxes.tscn", Node("Boxes", PART))
    found = ask_godot(
        tmp_path,
        """
        var scene = load("res://deep/boxes.tscn").instantiate()
        var arrays = scene.get_node("Meshes/concrete").mesh.surface_get_arrays(0)
        var solid = scene.get_node("Solid/floor_0")
        var listed = func(vectors): return Array(vectors).map(func(v): return [v.x, v.y, v.z])
        var result = {
            "positions": listed.call(arrays[Mesh.ARRAY_VERTEX]),
            "normals": listed.call(arrays[Mesh.ARRAY_NORMAL]),
            "corner": listed.call([solid.transform * (solid.shape.size / 2)]),
            "labels": [solid.get_meta("tag"), solid.get_groups(), scene.get_node("Solid/wall_0").get_groups()],
        }
        scene.free()
        return result
        """,
        writer.files,
    )
    mesh = drawn(PART)["concrete"]
    np.testing.assert_allclose(found["positions"], mesh.positions, atol=1e-5)
    np.testing.assert_allclose(found["normals"], mesh.normals, atol=0.005)
    np.testing.assert_allclose(found["corner"][0], corners_of(BOXES)[0, 7], atol=1e-4)
    assert found["labels"] == ["floor", ["slope_floors"], []]


@pytest.mark.parametrize("meshes", [drawn(PART), {}])
def test_the_validator_accepts_a_glb(meshes):
    assert gltf_problems(glb(meshes)) == []


@pytest.mark.parametrize("name", ["Twice", "a/b", 'a"b', ""])
def test_a_node_name_that_godot_would_silently_change_is_refused(name):
    scene = Scene("a.tscn", "A")
    scene.node("Twice")
    with pytest.raises(ValueError, match="node name"):
        scene.node(name)


@pytest.mark.godot
def test_a_script_error_fails_at_once_and_does_not_hang(tmp_path):
    with pytest.raises(BuildError, match="Godot reported an error"):
        ask_godot(tmp_path, 'return load("res://absent.tscn").instantiate()')
