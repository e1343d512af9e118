"""The ground under map.png, in stages of its own so that a new way seldom shades it again."""

from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import Range, stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.pictures.frame import Frame, around, whole
from pipeline.stages.pictures.shade import hillshade

INSET = 280  # pixels a side
ASPECTS = (0.65, 1.25)  # the narrowest and widest main picture
CLOSE_UP = 110.0  # m; the least that an inset shows


@stage
def map_overview(terrain: Heightfield) -> xr.Dataset:
    """The whole terrain, small."""
    frame = whole(terrain)
    picture = hillshade(terrain, frame, frame.pixels(INSET))
    return xr.Dataset({"picture": (("row", "col", "rgb"), picture)}, attrs={"frame": list(frame)})


@stage(config="map")
def map_frames(
    map_overview: xr.Dataset,
    world_markers: xr.Dataset,
    *,
    height: Annotated[int, Range(ge=800, le=8000)],
    margin: Annotated[float, Range(gt=0, le=100)],
) -> xr.Dataset:
    """What each picture on the sheet shows, and its size in pixels."""
    markers, everything = world_markers.attrs["markers"], Frame(*map_overview.attrs["frame"])
    way = np.array(markers["way"]["points"])[:, ::2]
    town = np.vstack([way[markers["way"]["street"] :], *(building["at"][::2] for building in markers["buildings"])])
    aspect = float(np.clip(everything.size[0] / everything.size[1], *ASPECTS))
    size = [round(height * aspect), height]
    world = np.vstack([way, town, *_city_and_spur(markers)])
    main = around(world, everything, margin=margin, least=2 * CLOSE_UP, aspect=size[0] / size[1])
    views = {"main": {"frame": list(main), "size": size}}
    for name, points in (("town", town), ("start", way[:1])):
        views[name] = {"frame": list(around(points, everything, least=CLOSE_UP)), "size": [INSET, INSET]}
    # Where the main picture shows much less than the whole terrain, the overview takes the start's place.
    if (np.array(main.size) < 0.75 * np.array(everything.size)).any():
        del views["start"]
    return xr.Dataset(attrs={"views": views})


@stage
def map_ground(terrain: Heightfield, map_frames: xr.Dataset) -> xr.Dataset:
    views = map_frames.attrs["views"]
    pictures = {
        name: ((f"{name}_row", f"{name}_col", "rgb"), hillshade(terrain, Frame(*view["frame"]), tuple(view["size"])))
        for name, view in sorted(views.items())
    }
    return xr.Dataset(pictures, attrs={"views": views})


def city_corners(city: dict[str, Any]) -> np.ndarray:
    """The north-west and south-east corners of markers.json's `city`."""
    return np.array(city["origin"][::2]) + np.array([[0, 0], city["size"]]) * city["tile"]


def _city_and_spur(markers: dict[str, Any]) -> list[np.ndarray]:
    city = [city_corners(markers["city"])] if "city" in markers else []
    return city + ([np.array(markers["spur"]["points"])[:, ::2]] if "spur" in markers else [])
