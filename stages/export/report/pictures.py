"""The report's pictures of the city and the grid, in stages of their own so that a new way leaves them be."""

import io

import numpy as np
import xarray as xr
from PIL import Image

from pipeline import stage
from pipeline.stages.city.picture import flood_picture
from pipeline.stages.grid.picture import grid_picture


@stage
def city_picture(subdivide_city: xr.Dataset, flood_fields: xr.Dataset) -> xr.Dataset:
    destination, mover = str(flood_fields["destination"].values[-1]), str(flood_fields["mover"].values[0])
    rows, cols = subdivide_city["cells"].shape
    steps = int(flood_fields["distance"].values[-1, 0].max())
    caption = f"{cols:,} × {rows:,} cells of {subdivide_city.attrs['tile']:g} m, under the flood to “{destination}” "
    reach = f"yellow at the ringed goal, blue at {steps:,} steps." if steps >= 0 else "it has nowhere to stand."
    return _picture(flood_picture(subdivide_city, flood_fields, destination, mover), f"{caption}for “{mover}”: {reach}")


@stage
def quad_grid_picture(quad_grid: xr.Dataset) -> xr.Dataset:
    caption = f"{quad_grid.sizes['face']:,} quads about {quad_grid.attrs['cell']:g} m a side: water, land and rock."
    return _picture(grid_picture(quad_grid, 840), f"{caption} Dots are where its inhabitants start.")


def _picture(image: Image.Image, caption: str) -> xr.Dataset:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return xr.Dataset({"png": ("byte", np.frombuffer(file.getvalue(), np.uint8))}, attrs={"caption": caption})
