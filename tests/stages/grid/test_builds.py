import numpy as np
import pytest
import xarray as xr

from pipeline import build


def ran(world):
    return [stage["name"] for stage in world.stages if stage["status"] == "ran"]


def builder(tmp_path):
    return lambda *overrides: build(*overrides, f"out={tmp_path / 'out'}", f"cache={tmp_path / 'cache'}")


@pytest.mark.slow
def test_quad_grid_is_written_as_documented_and_needs_no_terrain(tmp_path):
    world = builder(tmp_path)("targets=[quad_grid,grid,grid_flood]", "grid.rings=4")
    grid = xr.open_zarr(world.out / "world.zarr", group="quad_grid")
    assert grid["points"].shape == (grid.sizes["vertex"], 2)
    assert grid["quads"].shape == grid["neighbours"].shape == (grid.sizes["face"], 4)
    assert grid["kind"].dims == ("face",)
    assert all((world.out / name).is_file() for name in ("grid.glb", "grid.png", "grid/grid.tscn"))
    assert "terrain" not in ran(world)


@pytest.mark.slow
def test_each_change_reruns_only_what_follows_from_it(tmp_path):
    bake = builder(tmp_path)
    assert ran(bake("targets=[quad_grid]")) == ["merge_quads", "relax_quads", "quad_grid"]
    assert ran(bake("targets=[quad_grid]", "grid.relax=best_of_four")) == ["relax_quads", "quad_grid"]
    assert ran(bake("targets=[quad_grid]", "grid.noise.water=0")) == ["quad_grid"]


@pytest.mark.slow
def test_growing_a_map_builds_only_the_new_chunks(tmp_path):
    bake = builder(tmp_path)
    small = bake("targets=[chunks]", "grid.rings=3", "grid.chunks.radius=0")
    middle = (small.out / "chunks_glb/chunk_0_0.glb").read_bytes()
    grown = bake("targets=[chunks]", "grid.rings=3", "grid.chunks.radius=1")
    tasks = [name.partition("[")[0] for name in ran(grown)]
    assert tasks.count("grid_chunk") == tasks.count("grid_chunk_files") == 6
    assert len(list((grown.out / "chunks_glb").iterdir())) == 7
    assert (grown.out / "chunks_glb/chunk_0_0.glb").read_bytes() == middle


@pytest.mark.slow
def test_the_hexagon_and_the_chunks_stand_on_the_island(bake):
    world = bake("targets=[quad_grid,chunks]", "grid.ground=terrain", "grid.cell=60")
    for name in ("quad_grid", "grid_map"):
        assert {0, 1, 2} <= set(world[name]["kind"].values.tolist())
        assert 0.8 < np.nanmax(world[name]["height"]) / world["terrain"]["height"].max() <= 1


@pytest.mark.slow
def test_chunks_beyond_the_terrain_are_empty_and_the_build_says_so(bake):
    world = bake("targets=[chunks]", "grid.ground=terrain", "grid.chunks.radius=0", "grid.chunks.also=[[90,0]]")
    assert world["grid_map"].attrs["notes"] == ["No ground lies under 1 of the 2 chunks."]
    assert "MeshInstance3D" in (world.out / "chunks/chunk_0_0.tscn").read_text()
    assert "MeshInstance3D" not in (world.out / "chunks/chunk_90_0.tscn").read_text()
