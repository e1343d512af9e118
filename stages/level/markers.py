"""What a game needs to know about the world, apart from its shape."""

import json
from collections import Counter
from typing import Any

import xarray as xr

from pipeline import BuildError, Files, stage
from pipeline.stages.level.extras import checked_entries

FIELDS: dict[str, dict[str, tuple[int, ...] | None]] = {
    "markers": {"name": None, "at": (3,), "yaw": ()},
    "places": {"name": None, "center": (3,), "size": (3,), "yaw": ()},
}


@stage(gathers=["extra_markers"])
def world_markers(relax_heights: xr.Dataset, plan_town: xr.Dataset, extra_markers: dict[str, xr.Dataset]) -> xr.Dataset:
    """`attrs["markers"]` is the document that markers.json holds."""
    town = plan_town.attrs
    document: dict[str, Any] = {
        "format": 1,
        "way": {
            "width": relax_heights.attrs["width"],
            "points": (relax_heights["points"].values.round(6) + 0.0).tolist(),
            "landings": relax_heights["landings"].values.tolist(),
            "street": relax_heights.attrs["street"],
        },
        "town": {"name": town["name"], "at": town["at"]},
        "buildings": town["buildings"],
        **{kind: list(town[kind]) for kind in FIELDS},
    }
    for name, extra in extra_markers.items():
        if not {*FIELDS, "sections"} & extra.attrs.keys():
            raise BuildError(f"Stage {name} joins extra_markers, but its attrs hold no markers, places or sections.")
        for kind, fields in FIELDS.items():
            document[kind] += checked_entries(name, extra, kind, fields)
            repeated = [key for key, count in Counter(entry["name"] for entry in document[kind]).items() if count > 1]
            if repeated:
                raise BuildError(f"Stage {name}: the name {repeated[0]!r} is already taken among the {kind}.")
        sections = extra.attrs.get("sections", {})
        if not isinstance(sections, dict):
            raise BuildError(f"Stage {name}: expected its sections to be a dict of new keys for markers.json.")
        if taken := sorted(sections.keys() & document.keys()):
            raise BuildError(f"Stage {name}: markers.json already has a section {taken[0]!r}. Give it another name.")
        document |= sections
    return xr.Dataset(attrs={"markers": document})


@stage(target="markers")
def markers_file(world_markers: xr.Dataset) -> Files:
    sections = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, sort_keys=True)}"
        for key, value in sorted(
            world_markers.attrs["markers"].items(), key=lambda item: (item[0] != "format", item[0])
        )
    )
    return {"markers.json": ("{" + ",\n ".join(sections) + "}\n").encode()}
