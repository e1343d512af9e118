"""Piers, from the deck down into the ground."""

import numpy as np
import xarray as xr

from pipeline.stages.deck.boxes import make_boxes, rotation_of, yaw_of
from pipeline.stages.deck.shape import Deck, left_of
from pipeline.stages.deck.solids import Solids
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield

FOOTING = 0.5  # m that a pier reaches under the lowest ground at its foot
MATERIAL = "pier"


def pier_boxes(
    points: np.ndarray, heading: np.ndarray, steepness: np.ndarray, terrain: Heightfield, deck: Deck
) -> xr.Dataset:
    """A pier under each point that stands high enough. `steepness` is that of the deck round it."""
    high = points[:, 1] - ground_at(terrain, points[:, 0], points[:, 2]) >= deck.pier_from
    points, heading = points[high], heading[high]
    offsets = np.array([[x, z] for x in (-0.5, 0.0, 0.5) for z in (-0.5, 0.0, 0.5)]) * deck.pier_size
    foot = points[:, None, ::2] + offsets @ np.stack([left_of(heading), heading], axis=1)
    bottom = np.fmin.reduce(ground_at(terrain, foot[..., 0], foot[..., 1]), axis=1) - FOOTING
    top = points[:, 1] - np.maximum(deck.thickness / 2, 0.6 * deck.pier_size * steepness[high])
    center = np.c_[points[:, 0], (top + bottom) / 2, points[:, 2]]
    size = np.stack(np.broadcast_arrays(deck.pier_size, top - bottom, deck.pier_size), axis=1)
    standing = top > bottom
    rotation = rotation_of(yaw_of(heading[standing]))
    return make_boxes(center[standing], size[standing], rotation, tag="under", material=MATERIAL)


def is_pier(boxes: xr.Dataset) -> np.ndarray:
    return (boxes["material"].values == MATERIAL) & (boxes["tag"].values == "under") & (boxes["part"].values == "deck")


def without_blocking_piers(boxes: xr.Dataset, deck: Deck) -> xr.Dataset:
    """The set without the piers that would stand on a lower floor or roof, or in the room over it."""
    solids = Solids.of(boxes)
    piers = np.flatnonzero(is_pier(boxes))
    heights = 2 * solids.half[piers, 1]
    pier, _, _, last = solids.sweep(
        *solids.tops(piers), np.isin(solids.tag, ("floor", "roof")), heights.max(initial=0), 0
    )
    blocks = (last < -deck.pier_size) & (last > -heights[pier])
    return boxes.drop_isel(box=np.unique(piers[pier[blocks]])) if blocks.any() else boxes
