import json
import math

import numpy as np
import pytest
from PIL import Image

from pipeline import InputError
from pipeline.stages.art.model_file import read_model_file
from pipeline.stages.export.godot.engine import run_godot
from tests.godot import ask_godot, godot
from tests.stages.art.models import write_pyramid

RED, WHITE = (255, 0, 0), (255, 255, 255)


def frames(world, name):
    atlas = np.asarray(Image.open(world.out / f"sprites/{name}.png"))
    listed = json.loads((world.out / f"sprites/{name}.json").read_text())["frames"]
    assert [frame["yaw"] for frame in listed] == pytest.approx(np.arange(len(listed)) * math.tau / len(listed))
    return np.array([atlas[y : y + h, x : x + w] for x, y, w, h in (frame["rect"] for frame in listed)])


@pytest.fixture
def baked(bake, tmp_path):
    def baked(*overrides, **options):
        model = write_pyramid(tmp_path / "kit", **options)
        return bake(
            "targets=[sprites]", "sprites.headings=4", "sprites.size=32", f"sprites.models.tent={model}", *overrides
        )

    return baked


def test_the_model_turns_as_yaw_does_in_godot(baked):
    """Its red face looks along +z, which is south, and at a quarter turn along +x."""
    tent = frames(baked(colours=(WHITE, RED)), "tent")
    assert tent.shape == (4, 32, 32, 4)
    for frame, (row, col) in zip(tent, [(23, 16), (16, 23), (8, 16), (16, 8)], strict=True):
        assert frame[row, col, 0] > 100 and frame[row, col, 1] == 0
        assert frame[31 - row, 31 - col, 1] > 100


def test_the_light_stays_fixed_as_the_model_turns(baked):
    tent = frames(baked("sprites.sun=[270,30]"), "tent").astype(int)
    assert np.abs(tent - tent[0])[:, [16, 16, 8, 23], [8, 23, 16, 16]].max() <= 1
    assert tent[0, 16, 8, 0] > tent[0, 16, 23, 0] + 60


def test_a_vehicle_is_to_scale_antialiased_and_clear_round_it(baked):
    alpha = frames(baked("sprites.headings=8"), "bus")[..., 3] / 255
    assert alpha[0].max(axis=1).sum() == pytest.approx(8 * 16, abs=0.5)
    assert alpha.sum(axis=(1, 2)) == pytest.approx(alpha[0].sum(), rel=0.02)
    assert not alpha[:, [0, -1]].any() and not alpha[:, :, [0, -1]].any()
    assert len(np.unique(alpha[1])) > 4


def test_an_edit_to_a_texture_is_seen(baked):
    assert frames(baked(), "tent")[0, 23, 16, 1] > 100
    assert frames(baked(colours=(RED, RED)), "tent")[0, 23, 16, 1] == 0


def test_a_model_keeps_the_files_that_it_names_in_their_places(tmp_path):
    model = read_model_file(write_pyramid(tmp_path / "models", "../textures/old skin.png"), "key")
    assert list(model.files) == ["models/pyramid.gltf", "models/pyramid.bin", "textures/old skin.png"]


def test_a_missing_texture_an_address_and_a_damaged_model_are_named(tmp_path):
    path = write_pyramid(tmp_path)
    (tmp_path / "skin.png").unlink()
    with pytest.raises(InputError, match=r"key: pyramid.gltf needs skin.png, which is missing"):
        read_model_file(path, "key")
    with pytest.raises(InputError, match=r"refers to the address https://example.invalid/skin.png"):
        read_model_file(write_pyramid(tmp_path, "https://example.invalid/skin.png"), "key")
    path.write_text("version 3, a pointer")
    with pytest.raises(InputError, match="not a glTF"):
        read_model_file(path, "key")


def test_a_real_kit_is_drawn_in_its_colours(bake, shared):
    world = bake("targets=[sprites]", "sprites.headings=4", f"sprites.models.tree={shared / 'kit/tree_single_A.gltf'}")
    red, green, blue, alpha = frames(world, "tree")[0, 64, 64].tolist()
    assert alpha == 255 and green > max(red, blue)


@pytest.mark.godot
def test_godot_loads_the_sprite_frames(baked):
    out = baked().out
    (out / "project.godot").touch()
    run_godot(godot(), out, "--import", seconds=300)
    body = """
    var frames = load("res://sprites/tent.tres")
    var last = frames.get_frame_texture("default", 3)
    return [frames.get_frame_count("default"), last.region.position.x, last.region.position.y, last.atlas.get_width()]
    """
    assert ask_godot(out, body) == [4, 32, 32, 64]
