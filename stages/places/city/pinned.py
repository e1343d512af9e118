"""A city as a pin keeps it, and back again: its cells, from which its streets and gates follow, and its level."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipeline import InputError
from pipeline.stages.city.jsonl import row_cells, row_text
from pipeline.stages.geometry.sounding import resculpted, sound
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.kept_plans import KeptCity
from pipeline.stages.model.pins import contradiction
from pipeline.stages.model.place import Site
from pipeline.stages.places.city.style import CityStyle

SOUNDINGS = 5  # a side


def _across(site: Site, extent: Sequence[float]) -> np.ndarray:
    x, z = np.meshgrid(*(np.linspace(-side / 2, side / 2, SOUNDINGS) for side in extent))
    return np.c_[x.ravel(), z.ravel()] + site.at


def kept_city(terrain: Heightfield, site: Site, cells: np.ndarray, tile: float, level: float) -> KeptCity:
    ground = sound(terrain, _across(site, [count * tile for count in cells.shape[::-1]]))
    return KeptCity(tile, level, cells.shape[1], tuple(ground.tolist()), tuple(map(row_text, cells)))


def pinned_style(site: Site, style: CityStyle) -> CityStyle:
    kept, key = site.pinned.city, f"places.{site.id}"
    if kept is None or style.dressing is None:
        return style
    if style.tile != kept.tile:
        raise contradiction("city.tile", key, f"has cells of {kept.tile:g} m")
    try:
        rows = b"".join(row_cells(row, kept.width) for row in kept.rows)
    except ValueError as fault:
        raise InputError(f"pins: {key} has a row that cannot be read: {fault}.") from None
    if not rows or len(kept.ground) != SOUNDINGS**2:
        raise InputError(f"pins: {key} lacks its rows or its ground.")
    return replace(style, layout=None, cells=np.frombuffer(rows, np.uint8).reshape(-1, kept.width))


def kept_level(terrain: Heightfield, site: Site, extent: Sequence[float], otherwise: float) -> float:
    kept = site.pinned.city
    return kept.level if kept and not resculpted(terrain, _across(site, extent), kept.ground).any() else otherwise
