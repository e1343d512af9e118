"""Plants and rocks as the live view draws them."""

import math
from typing import Annotated

import numpy as np

from pipeline import Range, stage
from pipeline.stages.export.plant_files import BY_VERTEX
from pipeline.stages.model.scatter import Scatter, Species
from pipeline.stages.model.scene import Part, Scene

TILE = 512.0  # m a side; an edit sends again only the tiles that it changes


@stage(config="view")
def view_plants(scatter: Scatter, species: dict[str, Species], *, plants: Annotated[int, Range(ge=0)]) -> Scene:
    # The share that is shown goes in steps, or any edit would change every tile.
    share = 2 ** (math.floor(8 * math.log2(plants / len(scatter))) / 8) if plants and len(scatter) else 0
    shown, parts = scatter.thinned(share * len(scatter)), []
    for name in scatter.layers:
        mesh, own = species[name].far[0], shown.of(name)
        tiles = own.at[:, 0] // TILE + 1j * (own.at[:, 2] // TILE)
        copies = (
            own.where(tiles == tile).copies(f"{tile.real:.0f}_{tile.imag:.0f}", mesh) for tile in np.unique(tiles)
        )
        parts.append(Part(f"Scatter/{name}", "plants", instances=tuple(copies), materials={mesh.material: BY_VERTEX}))
    return Scene(tuple(parts))
