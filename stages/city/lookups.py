"""Everything that a game looks up about the city, as JSON: a form that survives in an exported Godot pack."""

import base64
import json
import zlib
from dataclasses import asdict
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pipeline import Files, stage
from pipeline.stages.city.fields import in_threads
from pipeline.stages.city.results import CityPlan, Floods, Population

FORMAT = 1


@stage(target="lookups", writes=["city/*.json"])
def lookup_files(
    subdivide_city: CityPlan,
    flood_fields: Floods,
    aim_fields: xr.Dataset,
    lanes: xr.Dataset,
    population: Population,
) -> Files:
    """Each flood is a file of its own, so that a game loads only those that it uses."""
    cells, distance, aim = subdivide_city.cells, flood_fields.distance, aim_fields["aim"].values
    destinations, movers = flood_fields.destination.tolist(), flood_fields.mover.tolist()
    indices = list(np.ndindex(len(destinations), len(movers)))

    def flood_file(index: tuple[int, ...]) -> bytes:
        return _json({"distance": _packed(distance[index]), "aim": _packed(aim[index])})

    floods: dict[str, dict[str, Any]] = {name: {} for name in destinations}
    files = {}
    for index, content in zip(indices, in_threads(flood_file, indices), strict=True):
        name = f"flood_{index[0]}_{index[1]}.json"
        files[name] = content
        floods[destinations[index[0]]][movers[index[1]]] = {
            "file": name,
            "goal": flood_fields.goal[index].tolist(),
        }
    files["plan.json"] = _json(
        {
            "width": cells.shape[1],
            "height": cells.shape[0],
            "tile": subdivide_city.tile,
            "hand": population.hand,
            "movers": {name: asdict(mover) for name, mover in flood_fields.movers.items()},
            "floods": floods,
            "cells": _packed(cells),
        }
    )
    files["lanes.json"] = _json({str(name): _packed(values.values) for name, values in lanes.items()})
    spawns = zip(population.type.tolist(), population.at.tolist(), population.heading.tolist(), strict=True)
    files["spawns.json"] = _json({"spawns": [{"type": name, "at": at, "heading": to} for name, at, to in spawns]})
    return {f"city/{name}": content for name, content in files.items()}


def _json(document: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **document}, separators=(",", ":"), sort_keys=True).encode()


def _packed(values: NDArray) -> dict[str, Any]:
    """Little-endian values row by row, through zlib and then base64."""
    raw = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
    data = base64.b64encode(zlib.compress(raw.data, 3)).decode()
    return {"type": values.dtype.name, "bytes": raw.nbytes, "data": data}
