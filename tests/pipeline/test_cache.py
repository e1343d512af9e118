import json
import os
import pickle
import subprocess
import threading
import zipfile

import numpy as np
import pytest
import xarray as xr
import zarr

from pipeline import BuildError
from pipeline.records import seal, sha256, unseal
from pipeline.store import datasets, gc
from pipeline.store.cache import Cache, pack
from tests.pipeline.toy import contents, process_options, python_m_pipeline


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def truncate(path):
    path.write_bytes(path.read_bytes()[:-5])


def delete(path):
    path.unlink()


def drop_a_chunk(path):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if "/c/" not in name}
    path.write_bytes(pack(files))


def trace_of(toy, name):
    return toy.cache / "traces" / next(stage["key"] for stage in toy.record()["stages"] if stage["name"] == name)


def object_of(toy, name):
    return toy.cache / "objects" / f"{unseal(trace_of(toy, name).read_bytes())['trace']['blob']}.zip"


def forge(toy, name, files):
    """An entry whose checksums are all right, as someone with write access to a shared cache could make it."""
    record, packed = unseal(trace_of(toy, name).read_bytes()), pack(files)
    record["trace"] |= {"blob": sha256(packed), "files": {path: sha256(data) for path, data in files.items()}}
    trace_of(toy, name).write_bytes(seal(record))
    object_of(toy, name).write_bytes(packed)


@pytest.mark.slow
@pytest.mark.parametrize("damage", [flip_a_bit, truncate, delete, drop_a_chunk])
def test_a_damaged_result_is_rebuilt_when_it_is_read(toy, damage):
    toy.build()
    damage(object_of(toy, "numbers"))
    toy.build("scaled.factor=3")
    assert toy.first_value() == 33
    assert toy.reasons()["numbers"] == "its cache entry was damaged or gone"
    assert "numbers" not in toy.ran("scaled.factor=4")


@pytest.mark.parametrize("damage", [flip_a_bit, truncate, delete])
def test_a_damaged_trace_reruns_its_stage_alone(toy, damage):
    toy.build()
    damage(trace_of(toy, "scaled"))
    assert toy.ran() == {"scaled"}


def test_a_deleted_output_is_restored_even_if_every_stored_object_is_damaged(toy):
    toy.build()
    before = contents(toy.out)
    for path in toy.cache.glob("objects/*"):
        flip_a_bit(path)
    (toy.out / "title.txt").unlink()
    assert toy.ran() == {"numbers", "scaled", "text_files"}
    assert contents(toy.out) == before


def test_a_stage_that_is_not_pure_is_named_when_its_result_is_lost(toy):
    toy.edit("toy_way.py", "np.arange(4)", "np.random.default_rng().integers(10**9, size=4)")
    toy.build()
    delete(object_of(toy, "numbers"))
    with pytest.raises(BuildError, match="numbers gave another result"):
        toy.build("scaled.factor=3")
    assert "scaled" in toy.ran("scaled.factor=3")


@pytest.mark.parametrize(
    "path", ["../escaped", "parts/../../escaped", "{folder}/escaped", "..\\escaped", ".git/config"]
)
def test_no_entry_can_make_a_build_write_outside_out(toy, path):
    toy.build()
    before = contents(toy.out)
    forge(toy, "sign_file", {path.format(folder=toy.folder): b"x"})
    assert toy.ran() == {"sign_file"}
    assert contents(toy.out) == before
    assert not (toy.folder / "escaped").exists()


class Payload:
    def __reduce__(self):
        return os.mkdir, ("executed",)


def test_nothing_in_a_cache_is_unpickled(toy):
    toy.build()
    files = Cache("cache").files(Cache("cache").trace(trace_of(toy, "numbers").name))
    metadata = json.loads(files["value/zarr.json"])
    metadata["codecs"] = [metadata["codecs"][0], {"name": "numcodecs.pickle", "configuration": {}}]
    forge(
        toy, "numbers", files | {"value/zarr.json": json.dumps(metadata).encode(), "value/c/0": pickle.dumps(Payload())}
    )
    trace_of(toy, "sign_file").write_bytes(pickle.dumps(Payload()))
    with pytest.raises(BuildError, match="entry is replaced"):
        toy.build("scaled.factor=3")
    toy.build("scaled.factor=3")
    assert toy.first_value() == 33
    assert not (toy.folder / "executed").exists()


def test_a_stored_dataset_is_a_zarr_group(toy):
    toy.build()
    with zarr.storage.ZipStore(object_of(toy, "numbers"), mode="r") as store:
        assert xr.open_zarr(store, consolidated=False)["value"].values.tolist() == [10, 11, 12, 13]


def test_a_dataset_reads_back_exactly_as_a_fresh_one_is_handed_on():
    dataset = xr.Dataset(
        {
            "height": (("z", "x"), np.asfortranarray([[0, np.nan, 2], [3, 4, -0.0]], dtype=">f4"), {"units": "m"}),
            "open": ("x", [True, False, False]),
            "name": ("x", np.array(["東京", "", "a"], dtype=object)),
            "none": (("row", "x"), np.empty((0, 3))),
            "single": ((), 5),
            "word": ((), "word"),
        },
        coords={"x": [0.0, 1.5, 3.0], "label": ("z", ["n", "s"])},
        attrs={"z": (1, 2), "a": np.float32(0.5), "nested": {"b": None, "a": np.arange(2)}},
    )
    fresh = datasets.freeze(dataset)
    stored = datasets.from_zarr(datasets.to_zarr(fresh), {})
    assert stored.digest() == fresh.digest()
    xr.testing.assert_identical(stored.thaw(), fresh.thaw())
    xr.testing.assert_equal(stored.thaw(), dataset)


def test_a_digest_tells_apart_the_same_bytes_in_another_shape_or_type():
    zeros = [np.zeros((2, 4), "f4"), np.zeros((4, 2), "f4"), np.zeros((2, 4), "i4")]
    assert len({datasets.freeze(xr.Dataset({"v": (("a", "b"), each)})).digest() for each in zeros}) == 3


def test_verify_drops_what_is_damaged_and_keeps_the_rest(toy):
    toy.build()
    flip_a_bit(object_of(toy, "scaled"))
    truncate(trace_of(toy, "sign_file"))
    assert "dropped 2 damaged" in toy.cli("verify").output
    assert toy.ran() == {"scaled", "sign_file"}
    assert "dropped 0 damaged" in toy.cli("verify").output


def cache_size(toy):
    return sum(path.stat().st_size for path in toy.cache.glob("*/*"))


@pytest.mark.slow
def test_gc_drops_the_least_recently_used_first(toy):
    toy.build("seed=1")
    one_build = cache_size(toy)
    toy.build("seed=2")
    for path in toy.cache.glob("*/*"):
        os.utime(path, (1000, 1000))
    toy.build("seed=1")
    assert toy.cli("gc", f"cache_size={one_build}").status == 0
    assert cache_size(toy) <= one_build
    assert toy.ran("seed=1") == set()
    assert toy.ran("seed=2") == {"numbers", "scaled", "text_files"}


@pytest.mark.slow
def test_gc_deletes_no_file_that_is_not_the_caches(toy):
    toy.build()
    toy.write("cache/objects/holiday.zip", "mine")
    toy.cli("gc", "cache_size=0")
    assert [path.name for path in toy.cache.glob("*/*")] == ["holiday.zip"]


def test_builds_keep_the_cache_under_its_cap(toy):
    assert toy.cli("-m", "seed=range(0,12)", "cache_size=12kB").status == 0
    assert 0 < cache_size(toy) <= 12_000
    assert [int((toy.out / f"{seed}/parts/0/value.txt").read_text()) for seed in range(12)] == list(range(22, 46, 2))


@pytest.mark.slow
def test_a_large_cache_is_listed_only_when_its_tally_reaches_the_cap(toy, monkeypatch):
    monkeypatch.setattr(gc, "MANY_ENTRIES", 1)
    listings = []
    monkeypatch.setattr(gc, "trim", lambda *given, trim=gc.trim: listings.append(1) or trim(*given))
    toy.build()
    cap = 4 * cache_size(toy)
    for seed in range(1, 12):
        toy.build(f"seed={seed}", f"cache_size={cap}")
        assert cache_size(toy) <= cap
        assert len(listings) == 1 or seed > 2
    assert len(listings) > 1


def test_trimming_during_a_sweep_spares_what_its_later_jobs_need(toy):
    assert toy.cli("-m", "scaled.factor=range(1,9)", "cache_size=1", "workers=1").status == 0
    records = [toy.record(f"out/{job}")["stages"] for job in range(8)]
    assert not [stage for stages in records for stage in stages if "gone" in stage["reason"]]
    assert cache_size(toy) == 0


@pytest.mark.slow
def test_several_builds_share_a_cache_while_gc_empties_it(toy):
    sweep = "-m", "seed=0,1,2", "scaled.factor=1,2"
    toy.cli(*sweep, "out=clean", "cache=own")
    finished = threading.Event()
    dropped = []

    def collect():
        while not finished.wait(0.005):
            dropped.append(gc.trim(Cache(str(toy.cache)), 0).dropped)

    collector = threading.Thread(target=collect)
    collector.start()
    try:
        builds = [
            subprocess.Popen(python_m_pipeline(*sweep, f"out={out}"), **process_options(toy.folder)) for out in "aab"
        ]
        assert [each.wait(120) for each in builds] == [0, 0, 0]
    finally:
        finished.set()
        collector.join()
    assert sum(dropped) > 0
    assert contents("a", but=["build.json"]) == contents("b") == contents("clean")


LARGE = """
import numpy as np
from pipeline import Item, stage

@stage
def lots():
    return [Item(key, np.arange(100_000) + key) for key in (1, 2)]

@stage(over="lots", target="lot")
def lot(*, key, item: np.ndarray, copies: int = 2):
    return {f"lot/{key}.bin": item.tobytes() * copies, f"lot/{key}.txt": b"small"}
"""


@pytest.mark.parametrize("damage", [flip_a_bit, delete])
def test_large_items_and_files_lie_apart_and_are_made_again_when_lost(toy, damage):
    toy.write("toy_large.py", LARGE)
    large = "plugins=[toy_large]", "targets=[lot]"
    assert len(toy.build(*large)["lot"][2]["lot/2.bin"]) == 1_600_000
    assert len(list(toy.cache.glob("tiles/*"))) == 4
    assert max(path.stat().st_size for path in toy.cache.glob("traces/*")) < 10_000
    assert "dropped 0 damaged" in toy.cli("verify").output
    for path in toy.cache.glob("tiles/*"):
        damage(path)
    assert toy.ran(*large, "out=again") == {"lots", "lot[1]", "lot[2]"}
    assert contents("again") == contents(toy.out)
