"""The `terrain` stage for a user's own heightfield."""

from pathlib import Path
from typing import Annotated

from pipeline import InputFile, Key, stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.terrain.read.heights import Coding
from pipeline.stages.terrain.read.load import Shaping, load_terrain
from pipeline.stages.terrain.read.raster import Layout

# Files that change how a raster is read by appearing beside it.
_SIDECARS = (
    *(".aux.xml", ".aux", ".hdr", ".json", ".msk", ".ovr", ".prj", ".tab", ".wld"),
    *(
        ".tfw",
        ".tifw",
        ".tiffw",
        ".pgw",
        ".pngw",
        ".jgw",
        ".jpgw",
        ".jpegw",
        ".bpw",
        ".bmpw",
        ".gfw",
        ".gifw",
        ".blw",
        ".j2w",
    ),
)
RasterFile = InputFile(sidecars=_SIDECARS)


@stage(name="terrain", when={"terrain.kind": "file"})
def terrain_from_file(
    *,
    path: Annotated[Path, RasterFile],
    layout: Annotated[Layout, Key("terrain")],
    coding: Annotated[Coding, Key("terrain")],
    shaping: Annotated[Shaping, Key("terrain")],
    river_mask: Annotated[Path | None, RasterFile],
    keep_out_mask: Annotated[Path | None, RasterFile],
) -> Heightfield:
    return load_terrain(path, layout, coding, shaping, {"river": river_mask, "keep_out": keep_out_mask})
