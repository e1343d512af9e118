"""thumbnail.jpg, which stands for a world on a sweep's sheet."""

import io

import numpy as np
import xarray as xr
from PIL import Image

from pipeline import Files, stage
from pipeline.stages.export.map.file import LEFT, STREET, TOP
from pipeline.stages.pictures.canvas import ACCENT, WHITE, Canvas
from pipeline.stages.pictures.frame import Frame

HEIGHT = 400  # pixels


@stage(target="report", writes=["thumbnail.jpg"])
def thumbnail_file(map_file: Files, map_frames: xr.Dataset, relax_heights: xr.Dataset) -> Files:
    """The map's main picture, with the way drawn boldly enough to be judged at a glance."""
    view = map_frames.attrs["views"]["main"]
    across, down = view["size"]
    main = Image.open(io.BytesIO(map_file["map.png"])).crop((LEFT, TOP, LEFT + across, TOP + down))
    small = main.resize((round(across * HEIGHT / down), HEIGHT), Image.Resampling.BOX)
    canvas = Canvas(small, Frame(*view["frame"]), (0, 0), small.size)
    plan, street = np.asarray(relax_heights["points"])[:, ::2], relax_heights.attrs["street"]
    canvas.line(plan[: street + 1], ACCENT, 3, casing=WHITE)
    canvas.line(plan[street:], STREET, 3)
    file = io.BytesIO()
    small.save(file, "JPEG", quality=88, subsampling=0)
    return {"thumbnail.jpg": file.getvalue()}
