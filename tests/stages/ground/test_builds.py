import json

import numpy as np
import pytest

from pipeline import InputError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    path = tmp_path_factory.mktemp("ground") / "plain.csv"
    np.savetxt(path, 20 + np.add.outer(np.sin(np.arange(9)), np.cos(np.arange(49))), fmt="%.3f", delimiter=",")
    return ["terrain=file", f"terrain.path={path}", "terrain.cell=50"]


def spots(x):
    return f"places={{a:{{kind:spot,at:[100,200]}},b:{{kind:spot,at:[{x},200]}}}}"


def record(out):
    return json.loads((out / "build.json").read_text())


def test_moving_a_place_remakes_and_rewrites_only_the_ground_near_it(bake, plain, tmp_path):
    bake(*plain, spots(300), "targets=[godot]", f"out={tmp_path}")
    before = record(tmp_path)
    bake(*plain, spots(340), "targets=[godot]", f"out={tmp_path}")
    after = record(tmp_path)
    ran = [task["name"].partition("[")[0] for task in after["stages"] if task["status"] == "ran"]
    assert ran.count("ground_tile") == 1
    assert all(1 <= ran.count(name) <= 2 for name in ("block_squares", "terrain_mesh_files", "terrain_shape_files"))
    changed = [path for path, digest in after["files"].items() if before["files"].get(path) != digest]
    ground = [path.rpartition("/")[2] for path in changed if "/terrain/" in path]
    assert "chunk_0_0.res" in ground
    assert set(ground) <= {"chunk_0_0.res", "tile_0_0.res", "tile_0_256.res"}


def test_a_level_too_large_for_its_cell_is_refused_before_it_is_planned(bake, plain, tmp_path):
    with pytest.raises(InputError, match=r"ground\.cell=0\.1 .*terrain\.crop"):
        bake(*plain, spots(777), "ground.cell=0.1", f"out={tmp_path}")
    assert not [task for task in record(tmp_path)["stages"] if task["name"].startswith("place[")]
