"""A finished grid: the hexagon, a chunk, or a map of chunks."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from pipeline import Dims


@dataclass(frozen=True, eq=False)
class Grid:
    """Each face is a cube from `base` up to its `height`, about `cell` metres across.

    Chunks have each vertex's `lattice` coordinates, and one that stands alone has the top `beside` each side.
    """

    points: Annotated[np.ndarray, Dims("vertex", "xz")]
    quads: Annotated[np.ndarray, Dims("face", "corner")]
    neighbours: Annotated[np.ndarray, Dims("face", "corner")]
    edges: Annotated[np.ndarray, Dims("edge", "end")]
    kind: Annotated[np.ndarray, Dims("face")]
    height: Annotated[np.ndarray, Dims("face")]
    spawns: Annotated[np.ndarray, Dims("spawn")]
    cell: float
    base: float
    lattice: Annotated[np.ndarray | None, Dims("vertex", "qr")] = None
    beside: Annotated[np.ndarray | None, Dims("face", "corner")] = None
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
