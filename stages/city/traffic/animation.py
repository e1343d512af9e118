"""The traffic as an animated picture."""

import io
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import xarray as xr
from PIL import Image, ImageDraw

from pipeline import Files, Key, Range, stage
from pipeline.stages.art.bake import CameraConfig, bake
from pipeline.stages.city.picture import plan_picture
from pipeline.stages.city.population import PERSON
from pipeline.stages.city.results import CityPlan
from pipeline.stages.city.traffic.looks import Vehicles, vehicle_surfaces

PERSON_PAINT = "#14147a"
MOST_FRAMES = 600


@dataclass(frozen=True)
class Film:
    seconds: Annotated[float, Range(gt=0)]
    speed: Annotated[float, Range(ge=0.1, le=100)]
    cells: Annotated[int, Range(ge=8, le=512)]
    side: Annotated[int, Range(ge=512, le=2048)]


@stage(target="animation", writes=["traffic.gif"], config="traffic")
def animation_file(
    subdivide_city: CityPlan,
    traffic: xr.Dataset,
    *,
    film: Annotated[Film, Key("traffic.animation")],
    vehicles: Vehicles,
    camera: CameraConfig,
) -> Files:
    cells, tile = subdivide_city.cells, subdivide_city.tile
    top, left = (max(0, (count - film.cells) // 2) for count in cells.shape)
    cells = cells[top : top + film.cells, left : left + film.cells]
    ground = plan_picture(cells, film.side).convert("RGB")
    scale = ground.width / cells.shape[1] / tile

    types, times = traffic["type"].values, traffic["time"].values
    sprites = {name: bake(shape, camera, scale).frames for name, shape in vehicle_surfaces(vehicles).items()}
    stamps = {name: [Image.fromarray(frame) for frame in frames] for name, frames in sprites.items()}
    dot = max(float(traffic["size"].values[types == PERSON, 0].max(initial=0)) * scale / 2, 0.8)
    frames: list[Image.Image] = []
    for sample in np.flatnonzero(times <= film.seconds)[:MOST_FRAMES]:
        at = (traffic["at"].values[sample] - np.array([left, top]) * tile) * scale
        turns = traffic["yaw"].values[sample] / (2 * np.pi)
        frame = ground.copy()
        draw = ImageDraw.Draw(frame)
        for mover in np.flatnonzero(((at >= 0) & (at < ground.size)).all(axis=1))[::-1]:
            if types[mover] == PERSON:
                draw.circle((at[mover] - 0.5).tolist(), dot, fill=PERSON_PAINT)
            else:
                stamp = stamps[types[mover]][round(turns[mover] * camera.headings) % camera.headings]
                frame.paste(stamp, tuple(round(each - stamp.width / 2) for each in at[mover]), stamp)
        # One palette for all, so that only what moves is stored.
        palette = frames[0] if frames else frame.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        frames.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    gif = io.BytesIO()
    milliseconds = max(20, 1000 * times[:2].max() / film.speed)
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)
    return {"traffic.gif": gif.getvalue()}
