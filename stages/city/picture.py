"""Pictures of the plan."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from pipeline.stages.city.cells import BUILDING, TONES, Cells, kind
from pipeline.stages.city.results import CityPlan, Floods
from pipeline.stages.model.materials import material_of

CELL_MATERIALS = ("road", "pavement", "park", *(f"tone{tone}" for tone in range(TONES)))
PALETTE = np.array([material_of(name).rgb for name in CELL_MATERIALS], np.uint8)
NEAR_TO_FAR = np.array([(255, 236, 110), (250, 140, 60), (205, 55, 110), (105, 40, 150), (35, 60, 140)])
CONTOURS = 16
SHOWN = (-1, 0)  # the last destination, and the first mover


def plan_picture(cells: Cells, side: int, steps: NDArray[np.integer] | None = None) -> Image.Image:
    """The plan, at most `side` pixels a side, with a flood over it if one is given: yellow at the goal, blue afar."""
    every = -(-max(cells.shape) // side)
    cells = cells[::every, ::every]
    scale = side // max(cells.shape)
    colours = PALETTE[cells]
    if steps is not None:
        steps = steps[::every, ::every]
        reached = steps >= 0
        share = steps[reached] / max(int(steps.max()), 1)
        stops = np.linspace(0, 1, len(NEAR_TO_FAR))
        tint = np.stack([np.interp(share, stops, channel) for channel in NEAR_TO_FAR.T], axis=1)
        bands = 1 - 0.14 * (np.floor(share * CONTOURS) % 2)
        colours[reached] = (0.8 * tint + 0.2 * colours[reached]) * bands[:, None]
    pixels = colours.repeat(scale, 0).repeat(scale, 1)
    if scale >= 3:
        roofs = (cells * (kind(cells) == BUILDING)).repeat(scale, 0).repeat(scale, 1)
        padded = np.pad(roofs, 1)
        inside = (padded[:-2, 1:-1] == roofs) & (padded[2:, 1:-1] == roofs)
        inside &= (padded[1:-1, :-2] == roofs) & (padded[1:-1, 2:] == roofs)
        pixels[(roofs > 0) & ~inside] //= 2
    return Image.fromarray(pixels)


def flood_picture(plan: CityPlan, floods: Floods, side: int = 840) -> Image.Image:
    """The plan under the flood that is `SHOWN`, with a ring on the goal."""
    picture, goal = plan_picture(plan.cells, side, floods.distance[SHOWN]), floods.goal[SHOWN]
    if goal[0] >= 0:
        x, z = (goal + 0.5) * picture.width / plan.cells.shape[1]
        ImageDraw.Draw(picture).ellipse((x - 8, z - 8, x + 8, z + 8), outline="white", width=3)
    return picture
