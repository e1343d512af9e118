"""thumbnail.jpg, which stands for a world on a sweep's sheet."""

import io

from PIL import Image

from pipeline import Files, stage
from pipeline.stages.export.map.features import draw_lines
from pipeline.stages.export.map.file import LEFT, TOP
from pipeline.stages.export.map.ground import Frames
from pipeline.stages.export.strokes import CLASSES, strokes_of
from pipeline.stages.model.scene import Scene
from pipeline.stages.pictures.canvas import Canvas

HEIGHT = 400  # pixels


@stage(target="report", writes=["thumbnail.jpg"])
def thumbnail_file(map_file: Files, map_frames: Frames, scene: Scene) -> Files:
    """The map's main picture, with the roads drawn boldly enough to be judged at a glance."""
    across, down = map_frames.main.size
    main = Image.open(io.BytesIO(map_file["map.png"])).crop((LEFT, TOP, LEFT + across, TOP + down))
    small = main.resize((round(across * HEIGHT / down), HEIGHT), Image.Resampling.BOX)
    strokes = [stroke for stroke in strokes_of(scene) if stroke.style != CLASSES["lane"]]
    draw_lines(Canvas(small, map_frames.main.frame, (0, 0), small.size), strokes)
    file = io.BytesIO()
    small.save(file, "JPEG", quality=88, subsampling=0)
    return {"thumbnail.jpg": file.getvalue()}
