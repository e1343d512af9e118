import json
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import pytest
import xarray as xr
import zarr

from pipeline import BuildError, Dims, Item
from pipeline.store import chunks, codec, datasets
from pipeline.store.codec import LEAST_COPIED, as_annotated, to_frozen
from pipeline.store.packing import from_text, to_text


@dataclass(frozen=True)
class Disc:
    radius: float


@dataclass(frozen=True)
class Ring:
    radius: float
    hole: float


@dataclass(frozen=True)
class Line:
    points: np.ndarray
    start: tuple[float, float] = (0.0, 0.0)


type Shape = Disc | Ring | Line


@dataclass(frozen=True)
class Drawing:
    ink: Annotated[np.ndarray, Dims("row", "col")]
    mask: Annotated[np.ndarray | None, Dims("row", "col")] = None
    shapes: tuple[Shape, ...] = ()
    by_cell: dict[tuple[int, int], list[Disc]] = field(default_factory=dict)
    table: xr.Dataset | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    items: tuple[Item[Line], ...] = ()

    def coordinates(self):
        return {"row": np.arange(len(self.ink)) * 2.0}


def through_the_cache(record):
    frozen = codec.to_frozen(record)
    stored = datasets.from_zarr(datasets.to_zarr(frozen), {})
    assert stored.digest() == frozen.digest()
    return stored


def drawing():
    return Drawing(
        np.eye(2, 3, dtype="f4"),
        shapes=(Ring(2.0, 1.0), Line(np.arange(6).reshape(3, 2), (1.0, 2.0)), Disc(np.float32(0.5))),
        by_cell={(0, -1): [Disc(float("inf"))]},
        table=xr.Dataset({"name": ("n", ["oak", "東京"])}, attrs={"unit": "m"}),
        extra={"empty": np.empty((0, 3)), "flags": np.array([True]), "deep": [{"none": None}]},
        items=(Item((1, "a"), Line(np.zeros(1)), {"other": [(2, "b")]}),),
    )


def test_a_dataclass_comes_back_in_its_own_types():
    back = codec.from_frozen(Drawing, through_the_cache(drawing()))
    ring, line, disc = back.shapes
    assert (ring, disc, line.start, back.mask) == (Ring(2.0, 1.0), Disc(0.5), (1.0, 2.0), None)
    assert back.by_cell == {(0, -1): [Disc(float("inf"))]}
    np.testing.assert_array_equal(line.points, np.arange(6).reshape(3, 2), strict=True)
    np.testing.assert_array_equal(back.ink, drawing().ink, strict=True)
    xr.testing.assert_identical(back.table, drawing().table)
    assert (back.extra["empty"].shape, back.extra["flags"].dtype, back.extra["deep"]) == (
        (0, 3),
        bool,
        [{"none": None}],
    )
    [item] = back.items
    assert (item.key, item.needs, item.value.points.tolist()) == ((1, "a"), {"other": [(2, "b")]}, [0.0])
    assert not back.ink.flags.writeable and not line.points.flags.writeable


def test_a_plug_in_sees_the_fields_by_name_and_may_supply_them():
    dataset = through_the_cache(drawing()).thaw()
    assert (dataset["ink"].dims, dataset["row"].values.tolist()) == (("row", "col"), [0, 2])
    assert dataset.attrs["shapes"][0] == {"radius": 2.0, "hole": 1.0}
    given = xr.Dataset({"ink": (("row", "col"), [[1]])}, attrs={"shapes": [{"points": [[1, 2]]}], "other": 1})
    assert codec.from_dataset(Drawing, given).shapes[0].points.shape == (1, 2)
    with pytest.raises(BuildError, match=r"a Drawing was expected.*'ink'"):
        codec.from_dataset(Drawing, xr.Dataset())


def test_an_items_value_is_text_that_differs_whenever_the_value_does():
    values = [Line(np.zeros(2)), Line(np.zeros(2, "f4")), Line(np.zeros((1, 2))), Line(np.array([0, 1e-300]))]
    assert len({to_text(value) for value in values}) == 4
    for value in values:
        np.testing.assert_array_equal(from_text(Line, to_text(value)).points, value.points, strict=True)
    assert from_text(Line, to_text(Line(np.zeros(0), np.array([1.0, 2.0])))).start == (1.0, 2.0)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (Drawing(np.eye(2), extra={"set": {1}}), "it holds a set"),
        (Drawing(np.eye(2), extra={"objects": np.array([None])}), "holds object"),
        (Drawing(np.eye(2), np.eye(3)), r"mask has the shape \(3, 3\)"),
        (Drawing(np.zeros(2)), r"ink has the shape \(2,\)"),
        ("text", "it returned a str"),
    ],
)
def test_what_cannot_be_stored_is_refused(record, message):
    with pytest.raises(BuildError, match=message):
        codec.to_frozen(record)


@pytest.mark.filterwarnings("ignore:The data type")
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", "c16", "U3", "U99", "S2", "M8[ns]", "m8[2s]"])
@pytest.mark.parametrize("shape", [(), (0, 3), (5, 7)])
def test_zarr_reads_what_is_stored_and_would_have_described_it_alike(dtype, shape, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_VALUES", 8)
    values = np.arange(1, np.prod(shape, dtype=int) + 1).astype(dtype).reshape(shape)
    dims = ("a", "b")[: len(shape)]
    files = datasets.to_zarr(datasets.Frozen.of({"v": (dims, values, {})}, {}))
    for path, data in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(data)
    array = zarr.open_group(tmp_path, mode="r")["v"]
    np.testing.assert_array_equal(array[...], values)
    np.testing.assert_array_equal(datasets.from_zarr(files, {}).variables["v"].values, values, strict=True)
    own = zarr.create_array({}, shape=shape, dtype=dtype, chunks=array.chunks).metadata.to_dict()
    assert json.loads(files["v/zarr.json"])["data_type"] == own["data_type"]


@dataclass(frozen=True)
class Shelf:
    label: str
    notes: dict[str, list[int]]
    sizes: np.ndarray
    table: xr.Dataset


@dataclass(frozen=True)
class Store:
    shelves: tuple[Shelf, ...]


def test_what_one_reader_does_to_a_result_no_later_reader_sees():
    table = xr.Dataset({"v": ("n", [1, 2])}, attrs={"names": ["a"]})
    frozen = to_frozen(Store((Shelf("x" * LEAST_COPIED, {"a": [1]}, np.arange(3), table),)))
    for _ in range(4):
        [shelf] = as_annotated(Store, frozen).shelves
        assert (shelf.notes, shelf.sizes.tolist(), shelf.sizes.flags.writeable) == ({"a": [1]}, [0, 1, 2], False)
        xr.testing.assert_identical(shelf.table, table)
        shelf.notes["a"].append(2)
        shelf.notes["b"] = []
        shelf.table.attrs["names"].append("b")
        shelf.table["v"].attrs["unit"] = "m"
        shelf.table["w"] = 1
    assert callable(frozen.copiers[Store])
