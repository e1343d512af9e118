"""The boxes and markers that stages add to the world as plain datasets, checked."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import xarray as xr

from pipeline import BuildError, did_you_mean
from pipeline.stages.deck.boxes import LABELS, PARTS, TAGS, VECTORS
from pipeline.stages.model.materials import MATERIALS, material_of
from pipeline.stages.model.road import Opening
from pipeline.stages.model.scene import Area, Marker, Part

type Fields = Mapping[str, tuple[int, ...] | None]

FIELDS: dict[str, Fields] = {
    "markers": {"name": None, "at": (3,), "yaw": ()},
    "places": {"name": None, "center": (3,), "size": (3,), "yaw": ()},
}


def extra_boxes_of(stage: str, boxes: xr.Dataset) -> xr.Dataset:
    return checked_boxes(f"Stage {stage} joins extra_boxes, but", boxes)


def checked_boxes(lead: str, boxes: xr.Dataset, own_materials: Collection[str] = ()) -> xr.Dataset:
    """The box set, if it is a sound one. `lead` begins the message."""
    missing = [name for name in (*VECTORS, *LABELS) if name not in boxes]
    if missing:
        raise BuildError(
            f"{lead} has no {', '.join(missing)}. Make its result with pipeline.stages.deck.boxes.make_boxes."
        )
    values = {name: boxes.variables[name].values for name in (*VECTORS, *LABELS)}
    count = len(np.atleast_1d(values["center"]))
    for name, column in values.items():
        shape, kinds, words = (
            ((count, VECTORS[name][1]), "fiu", "numbers") if name in VECTORS else ((count,), "U", "text")
        )
        if column.shape != shape or column.dtype.kind not in kinds:
            raise BuildError(
                f"{lead} its {name} is {column.dtype} of shape {column.shape}, not {words} of shape {shape}."
            )
    faults = {
        "center": (~np.isfinite(values["center"]).all(axis=1), "finite"),
        "size": (~(np.isfinite(values["size"]) & (values["size"] > 0)).all(axis=1), "finite and over 0"),
        "rotation": (~(np.abs(np.linalg.norm(values["rotation"], axis=1) - 1) < 1e-4), "a unit quaternion, x y z w"),
        "tag": (~np.isin(values["tag"], TAGS), f"one of {', '.join(TAGS)}"),
        "part": (~np.isin(values["part"], PARTS), f"one of {', '.join(PARTS)}"),
    }
    for name, (bad, expected) in faults.items():
        if bad.any():
            box = int(bad.argmax())
            raise BuildError(f"{lead} its box {box} has {name} {values[name][box].tolist()!r}; expected {expected}.")
    for material in sorted(set(values["material"].tolist())):
        check_material(lead, material, own_materials)
    return boxes


def check_material(lead: str, material: str, own: Collection[str]) -> None:
    try:
        if material not in own:
            material_of(material)
    except KeyError, TypeError:
        known = [*own, *MATERIALS]
        raise BuildError(
            f"{lead} uses the unknown material {material!r}.{did_you_mean(str(material), known)} "
            f"Give a colour as #rrggbb, or one of {', '.join(known)}."
        ) from None


def extra_marks_part(stage: str, dataset: xr.Dataset) -> Part:
    """A part of the dataset's `markers`, `places` and `sections`. An entry's further fields are its metadata."""
    if not {*FIELDS, "sections"} & dataset.attrs.keys():
        raise BuildError(f"Stage {stage} joins extra_markers, but its attrs hold no markers, places or sections.")
    if not isinstance(dataset.attrs.get("sections", {}), dict):
        raise BuildError(f"Stage {stage}: expected its sections to be a dict of new keys for markers.json.")

    def entries(kind: str) -> list[dict[str, Any]]:
        fields = FIELDS[kind]
        return [
            {name: entry[name] for name in fields}
            | {"metadata": {name: value for name, value in entry.items() if name not in fields}}
            for entry in checked_entries(stage, dataset.attrs, kind, fields)
        ]

    return Part(
        f"Marks/{stage}",
        "extras",
        markers=tuple(Marker(**entry) for entry in entries("markers")),
        areas=tuple(Area(**entry) for entry in entries("places")),
        sections=dataset.attrs.get("sections", {}),
    )


def checked_openings(stage: str, boxes: xr.Dataset) -> list[Opening]:
    entries = checked_entries(stage, boxes.attrs, "openings", {"at": (3,), "width": ()})
    return [Opening(tuple(entry["at"]), entry["width"]) for entry in entries]


def checked_entries(stage: str, holder: Mapping[str, Any], attribute: str, fields: Fields) -> list[dict[str, Any]]:
    """The dicts listed in an attribute, if each has `fields`: numbers of the given shape, or text for None."""
    entries = holder.get(attribute, [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise BuildError(f"Stage {stage}: expected its {attribute} to be a list of dicts with {', '.join(fields)}.")
    for index, entry in enumerate(entries):
        for field, shape in fields.items():
            value = entry.get(field)
            if not _fits(value, shape):
                expected = "some text" if shape is None else f"{shape[0]} numbers" if shape else "a number"
                raise BuildError(
                    f"Stage {stage}: expected {field} of {attribute}[{index}] to be {expected}, got {value!r}."
                )
    return entries


def _fits(value: Any, shape: tuple[int, ...] | None) -> bool:
    if shape is None:
        return isinstance(value, str) and bool(value)
    if shape:
        return isinstance(value, list | tuple) and len(value) == shape[0] and all(_fits(item, ()) for item in value)
    return isinstance(value, int | float) and not isinstance(value, bool) and bool(np.isfinite(value))
