import copy
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from pipeline import Tiled
from pipeline.records import sha256
from pipeline.stages.geometry import ground
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.store import memory
from pipeline.store.tiles import TILE
from tests.pipeline.toy import contents

LAND = "plugins=[toy_land]", "targets=[dug]"
SHAPE = 1100, 1300


class Shelf(dict):
    """Stored tiles, which counts the reads of them."""

    reads = 0

    def put(self, data):
        self[sha256(data)] = data
        return sha256(data)

    def fetch(self, digest):
        self.reads += 1
        return self[digest]

    def hold(self, tiled):
        stored = Tiled.of(tiled).stored(self.put)
        memory.clear()
        return Tiled(stored.shape, stored.dtype, stored.tiles, fetch=self.fetch)


@pytest.fixture(scope="module")
def samples():
    return np.random.default_rng(0).normal(size=SHAPE).astype(np.float32)


def any_window(rng, shape):
    return tuple(slice(*sorted(rng.choice(side + 1, 2, replace=False).tolist())) for side in shape)


def test_windows_strides_and_points_equal_those_of_the_array(samples):
    tiled, rng = Shelf().hold(samples), np.random.default_rng(1)
    for _ in range(20):
        outer = any_window(rng, SHAPE)
        part, expected = tiled.window(*outer), samples[outer]
        inner = tuple(slice(each.start, each.stop, rng.choice([1, 3, 700])) for each in any_window(rng, part.shape))
        np.testing.assert_array_equal(part[inner], expected[inner])
        rows, cols = rng.integers(0, part.shape, (50, 2)).T
        np.testing.assert_array_equal(part.at(rows, cols), expected[rows, cols])
        np.testing.assert_array_equal(Shelf().hold(part).whole, expected)


def test_patches_land_where_they_are_laid(samples):
    shelf, rng = Shelf(), np.random.default_rng(2)
    tiled, expected = shelf.hold(samples), samples.copy()
    for number in range(8):
        window = any_window(rng, SHAPE)
        expected[window] = patch = samples[window] + number
        tiled = tiled.patched(
            {(window[0].start, window[1].start): shelf.hold(patch) if number % 2 else Tiled.of(patch)}
        )
    np.testing.assert_array_equal(tiled.whole, expected)
    assert shelf.hold(tiled).digest == shelf.hold(expected).digest


def test_a_window_reads_only_the_tiles_under_it(samples):
    shelf = Shelf()
    terrain = Heightfield(shelf.hold(samples), 2.0, origin=(-10.0, 100.0))
    near = terrain.around((-50, 1300), (20, 1310), margin=1)
    assert (terrain.shape, near.origin, shelf.reads) == (SHAPE, (-10.0, 1298.0), 0)
    np.testing.assert_array_equal(near.height, samples[599:607, :17])
    assert shelf.reads == 1


def test_an_overview_keeps_every_nth_sample_in_its_place(samples):
    terrain = Heightfield(Shelf().hold(samples), 2.0, river=samples > 0)
    small = terrain.overview(most=500)
    assert (small.shape, small.cell) == ((367, 434), 6.0)
    np.testing.assert_array_equal(small.height, samples[::3, ::3])
    np.testing.assert_array_equal(small.river, samples[::3, ::3] > 0)
    assert terrain.overview() is terrain


@pytest.mark.parametrize("surface", [ground.ground_at, base_at])
def test_the_ground_read_by_tile_is_exactly_the_ground_read_whole(samples, surface, monkeypatch):
    monkeypatch.setattr(ground, "MOST_READ_WHOLE", 0)
    lazy = Heightfield(Shelf().hold(samples), 0.7, origin=(5.0, -3.0))
    seams = np.add.outer([0, TILE, 2 * TILE, 1099, 1299], np.arange(-3, 3, 0.5)).ravel() * 0.7
    x, z = np.r_[seams + 5, np.nan], seams[:, None] - 3
    np.testing.assert_array_equal(surface(lazy, x, z), surface(lazy.replaced(height=samples), x, z))
    assert not lazy.tiled("height").is_read


def expected_land(pits):
    height = np.add.outer(np.arange(600) * 2, np.arange(700)).astype(np.float32)
    for row, col in pits:
        height[row, col] -= 5
    return height


def published(toy):
    return xr.open_zarr(toy.out / "world.zarr", group="dug")["height"]


def test_a_tiled_result_is_published_as_one_chunked_array(toy):
    world = toy.build(*LAND)
    np.testing.assert_array_equal(published(toy), expected_land([(5, 5), (550, 650)]))
    assert published(toy).encoding["chunks"] == (TILE, TILE)
    np.testing.assert_array_equal(world["dug"]["height"], published(toy))


def test_no_tile_is_stored_twice_and_an_edit_touches_its_own_tile(toy):
    toy.build(*LAND)
    assert len(list(toy.cache.glob("tiles/*"))) == 4 + 2
    world = toy.build(*LAND, "digs.pits=[[6,5],[550,650]]")
    assert toy.reasons().keys() == {"digs", "dig[0,0]", "dug"}
    assert world.changes.written == ["world.zarr/dug/height/c/0/0"]
    assert len(list(toy.cache.glob("tiles/*"))) == 4 + 3


def test_an_item_that_holds_a_window_reruns_only_if_its_own_tiles_change(toy):
    toy.build(*LAND)
    assert toy.ran(*LAND, "land.corner=9") == {"land", "digs", "dig[1,1]", "dug"}


HALOS = """
import numpy as np

from pipeline import Item, stage
from pipeline.stages.model.heightfield import Heightfield


@stage
def halos(dug: Heightfield):
    return [Item("west", dug.window(slice(0, 513), slice(0, 520)))]


@stage(over="halos")
def rims(*, item: Heightfield):
    return [Item("east", item.window(slice(0, 513), slice(510, 520)))]


@stage(over="rims", target="rim")
def rim_file(*, item: Heightfield):
    return {"rim.txt": str(np.sum(item.height, dtype=float)).encode()}
"""


def test_a_halo_counts_by_its_own_samples_and_what_is_cut_from_it_outlives_their_tile(toy):
    (toy.folder / "toy_halos.py").write_text(HALOS)
    rim = "plugins=[toy_land,toy_halos]", "targets=[rim]"
    toy.build(*rim, "digs.pits=[[5,600]]")
    before = set(toy.cache.glob("tiles/*"))
    assert toy.ran(*rim, "digs.pits=[[5,520]]") == {"digs", "dig[0,1]", "dug", "halos"}
    for path in before:
        path.unlink()
    toy.edit("toy_halos.py", '"rim.txt"', '"rim.csv"')
    toy.build(*rim, "digs.pits=[[5,520]]")
    whole = expected_land([])[:513, 510:520].sum(dtype=float)
    assert float((toy.out / "rim.csv").read_text()) == whole
    toy.build(*rim, "digs.pits=[[5,519]]")
    assert toy.reasons()["rims[west]"] == "item.height changed"
    assert float((toy.out / "rim.csv").read_text()) == whole - 5


def test_a_large_map_that_a_plug_in_gives_as_a_dataset_is_tiled_too(toy):
    given = "__import__('xarray').Dataset({'height': (('z', 'x'), height.astype('f4'))}, attrs={'cell': 1.0})"
    toy.edit("toy_land.py", "Heightfield(height, 1.0)", given)
    toy.build(*LAND)
    assert toy.ran(*LAND, "land.corner=9") == {"land", "digs", "dig[1,1]", "dug"}
    assert max(path.stat().st_size for path in toy.cache.glob("traces/*")) < 10_000
    assert len(list(toy.cache.glob("tiles/*"))) == 4 + 2 + 2


@pytest.mark.parametrize("scheduler", ["threads", pytest.param("processes", marks=pytest.mark.slow)])
def test_a_damaged_tile_is_made_again_by_the_stage_that_made_it(toy, scheduler):
    toy.build(*LAND)
    for path in toy.cache.glob("tiles/*"):
        path.write_bytes(path.read_bytes()[:-1])
    toy.build(*LAND, "digs.pits=[[6,5],[550,650]]", "out=again", f"scheduler={scheduler}", "workers=1")
    toy.build(*LAND, "digs.pits=[[6,5],[550,650]]", "cache=own")
    assert contents("again") == contents(toy.out)


@pytest.mark.slow
def test_verify_and_gc_know_which_tiles_a_result_holds(toy):
    toy.build(*LAND)
    assert "dropped 0 damaged" in toy.cli("verify").output
    untouched = sha256((toy.out / "world.zarr/dug/height/c/0/1").read_bytes())
    (toy.cache / "tiles" / untouched).write_bytes(b"damaged")
    assert "dropped 2 damaged" in toy.cli("verify").output
    assert toy.ran(*LAND) == {"land", "dug"}
    toy.cli("gc", "cache_size=0")
    assert not list(toy.cache.glob("*/*"))


def test_a_dataset_too_large_for_memory_is_lazy_and_otherwise_as_any_other(toy, monkeypatch):
    monkeypatch.setattr(memory, "MOST_BYTES", 10**6)
    world, expected = toy.build(*LAND, "digs.pits=[]"), expected_land([])
    memory.clear()
    dataset = world["land"]
    assert not dataset["height"].variable._in_memory
    np.testing.assert_array_equal(dataset["height"][590:2:-7, -1], expected[590:2:-7, -1])
    np.testing.assert_array_equal(dataset["height"].isel(z=[3, 520]), expected[[3, 520]])
    own = copy.deepcopy(dataset)
    own["height"][0, 0] = 7
    np.testing.assert_array_equal(dataset["height"].values, expected)


@pytest.mark.parametrize(("side", "passes"), [(2052, 1), (3078, 2)])
def test_an_array_a_little_too_large_for_memory_is_decoded_once_and_a_far_larger_one_is_not_kept(
    monkeypatch, side, passes
):
    monkeypatch.setattr(memory, "MOST_BYTES", 4 * 10**6)
    memory.clear()
    values, stored, fetched = np.random.default_rng(0).integers(0, 9, (side, side), np.uint8), {}, []

    def put(data):
        stored[sha256(data)] = data
        return sha256(data)

    tiled = replace(Tiled.of(values).stored(put), fetch=lambda digest: fetched.append(digest) or stored[digest])
    for _ in range(2):
        np.testing.assert_array_equal(tiled[::7, ::7], values[::7, ::7])
    assert len(fetched) == passes * len(stored)
    memory.clear()
