import numpy as np
import pytest
from PIL import Image

from tests.stages.terrain.read.samples import heights, hill, refusal, save_text

GROUND = np.round(hill(48, 48))


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("kind", ["uint8", "uint16", "int16", "uint32", "int32", "float32", "float64"])
def test_the_sample_type_reads_a_file_of_any_name(tmp_path, kind, order):
    GROUND.astype(np.dtype(kind).newbyteorder(order)).tofile(tmp_path / "a.bin")
    keys = {"cell": 10, "height_unit": "m", "byte_order": order}
    assert "terrain.sample_type" in refusal(tmp_path / "a.bin", **keys)
    assert np.array_equal(heights(tmp_path / "a.bin", sample_type=kind, **keys), GROUND)


@pytest.mark.parametrize(
    ("name", "kind", "lift", "cure"),
    [
        ("a.raw", "<i2", -150, "terrain.sample_type=int16"),
        ("a.r16", "<i2", -3000, "terrain.sample_type=int16"),
        ("a.raw", "<f4", 0.3, "terrain.sample_type=float32"),
        ("a.raw", "u1", 0, "terrain.sample_type=float32 or uint8"),
        ("a.r32", "<i4", 0, "terrain.sample_type=int32"),
        ("a.raw", "<f8", 0.3, "terrain.sample_type"),
        ("a.heights", "<f4", 0, ".r32"),
    ],
)
def test_samples_of_another_type_name_the_key(tmp_path, name, kind, lift, cure):
    (GROUND.astype(float) + lift).astype(kind).tofile(tmp_path / name)
    keys = {"cell": 10, "height_unit": "m"}
    assert cure in refusal(tmp_path / name, **keys)
    assert np.allclose(heights(tmp_path / name, sample_type=np.dtype(kind).name, **keys), GROUND + lift)


def test_a_cliff_from_the_lowest_code_to_the_highest_is_not_taken_for_signed_samples(tmp_path):
    np.where(GROUND > 180, 65535, 0).astype("<u2").tofile(tmp_path / "a.r16")
    assert np.array_equal(heights(tmp_path / "a.r16", cell=10, range=(0, 50)), (GROUND > 180) * 50)


@pytest.mark.parametrize("ending", ["r16", "tif", "png", "exr", "npy", "csv", "hgt"])
def test_a_git_lfs_pointer_is_called_one(tmp_path, ending):
    text = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 4608\n"
    assert "git lfs pull" in refusal(save_text(tmp_path / f"a.{ending}", text), cell=1)


def test_a_picture_under_a_raw_files_name_is_called_one(tmp_path):
    Image.fromarray(GROUND.astype(np.uint16)).save(tmp_path / "a.raw", "PNG")
    assert "it is a .png file" in refusal(tmp_path / "a.raw", cell=1)


def test_a_hole_at_code_0_in_high_ground_is_not_taken_for_signed_samples(tmp_path):
    codes = np.where(GROUND > 200, 0, GROUND * 20 + 50_000).astype("<u2")
    codes.tofile(tmp_path / "a.r16")
    assert np.array_equal(heights(tmp_path / "a.r16", cell=10, range=(0, 65535 / 256)) * 256, codes)
