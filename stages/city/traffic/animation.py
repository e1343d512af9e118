"""The traffic as an animated picture."""

import io
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import xarray as xr
from PIL import Image, ImageDraw

from pipeline import Files, Key, Range, stage
from pipeline.stages.city.picture import plan_picture
from pipeline.stages.city.population import PERSON

PAINTS = ("#ffffff", "#ff4538", "#ffd60a", "#40c8ff", "#ff9f0a", "#d98cff")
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
    subdivide_city: xr.Dataset, traffic: xr.Dataset, *, film: Annotated[Film, Key("traffic.animation")]
) -> Files:
    cells, tile = subdivide_city["cells"].values, subdivide_city.attrs["tile"]
    top, left = (max(0, (count - film.cells) // 2) for count in cells.shape)
    cells = cells[top : top + film.cells, left : left + film.cells]
    ground = plan_picture(cells, film.side).quantize(64, dither=Image.Dither.NONE)
    scale = ground.width / cells.shape[1] / tile

    types, times = traffic["type"].values, traffic["time"].values
    names = sorted(set(types.tolist()) - {PERSON}, key=lambda name: (-(types == name).sum(), name))
    paints = {name: PAINTS[index % len(PAINTS)] for index, name in enumerate(names)} | {PERSON: PERSON_PAINT}
    halves = np.maximum(traffic["size"].values * scale / 2, 0.8)
    frames = []
    for sample in np.flatnonzero(times <= film.seconds)[:MOST_FRAMES]:
        at = (traffic["at"].values[sample] - np.array([left, top]) * tile) * scale - 0.5
        yaw = traffic["yaw"].values[sample]
        along = np.stack([np.sin(yaw), np.cos(yaw)], axis=1) * halves[:, 1:]
        across = np.stack([np.cos(yaw), -np.sin(yaw)], axis=1) * halves[:, :1]
        corners = np.hstack([at + along + across, at + along - across, at - along - across, at - along + across])
        frames.append(ground.copy())
        draw = ImageDraw.Draw(frames[-1])
        for mover in np.flatnonzero(((at >= 0) & (at < ground.size)).all(axis=1))[::-1]:
            draw.polygon(corners[mover].round().tolist(), fill=paints[types[mover]])
    gif = io.BytesIO()
    milliseconds = max(20, 1000 * times[:2].max() / film.speed)
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)
    return {"traffic.gif": gif.getvalue()}
