"""`inspect FILE [overrides]`: what a heightfield holds, and all that was assumed in reading it."""

from pathlib import Path

import numpy as np

import pipeline
from pipeline import InputError, command, write_loose
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.pictures.canvas import framed, terrain_canvas
from pipeline.stages.pictures.frame import whole
from pipeline.stages.pictures.shade import hillshade
from pipeline.stages.terrain.read.load import NoScale
from pipeline.stages.terrain.read.stage import terrain_from_file

USAGE = "Usage: python -m pipeline inspect FILE [overrides], such as terrain.cell=10 or out=FOLDER"
SIDE = 1000  # pixels
PREVIEW_RELIEF = 0.15  # of its width, for a file with no scale


@command
def inspect(args: list[str]) -> int:
    """Describe a heightfield file, list what is assumed about it, and draw it."""
    if args[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    if not args or ("=" in args[0] and not Path(args[0]).exists()):
        raise InputError(f"inspect needs a file first. {USAGE}")
    file = Path(args[0])
    overrides = ["terrain=file", "terrain.path=" + args[0].replace("${", r"\${"), *args[1:]]
    picture = Path(pipeline.configure(*overrides)["out"] or "outputs/inspect", f"{file.stem}_hillshade.png")
    try:
        terrain = terrain_from_file(**pipeline.arguments(terrain_from_file, *overrides))
    except NoScale as error:
        rows = _read_rows(error.unscaled) | {"Units": "unknown"}
        _show(file, rows, error.unscaled.notes, picture, _preview(error.unscaled, file.name))
        raise
    rows = _read_rows(terrain) | _ground_rows(terrain)
    _show(file, rows, terrain.notes, picture, terrain_canvas(terrain, title=file.name, longest=SIDE).png())
    return 0


def _read_rows(terrain: Heightfield) -> dict[str, str]:
    source = terrain.source
    void = source["void"]
    return {
        "Format": f"{source['format']}, {source['type']}",
        "Size": f"{source['shape'][1]} columns x {source['shape'][0]} rows",
        "Values": f"{source['values'][0]:g} to {source['values'][1]:g}",
        "Voids": f"{source['filled']:,} samples filled, {void:,} out of bounds" if void or source["filled"] else "none",
    }


def _ground_rows(terrain: Heightfield) -> dict[str, str]:
    height, cell, sea_level = terrain.height, terrain.cell, terrain.sea_level
    across, down = whole(terrain).size
    row = int(np.nanargmax(np.fmax.reduce(height, axis=1)))
    col = int(np.nanargmax(height[row]))
    return {
        "Units": f"metres; {height.shape[1]} x {height.shape[0]} samples, {cell:.5g} m apart",
        "Extent": f"{across:.0f} m east (x) by {down:.0f} m south (z)",
        "Range": f"{np.nanmin(height):.1f} to {height[row, col]:.1f} m, highest at [{col * cell:.0f},{row * cell:.0f}]",
        "Sea": "none (terrain.sea_level sets one)"
        if sea_level is None
        else f"at {sea_level:g} m, over {(height <= sea_level).mean():.0%} of the map",
    }


def _preview(unscaled: Heightfield, name: str) -> bytes:
    height, frame = unscaled.height - np.nanmin(unscaled.height), whole(unscaled)
    height *= PREVIEW_RELIEF * max(frame.size) / (np.nanmax(height) or 1)
    return framed(
        hillshade(Heightfield(height, 1.0), frame, frame.pixels(SIDE)), frame, f"{name}, not to scale", unit="cells"
    ).png()


def _show(file: Path, rows: dict[str, str], notes: tuple[str, ...], path: Path, picture: bytes) -> None:
    try:
        path = write_loose(path, picture)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another folder with out.") from error
    print(file)
    for name, text in rows.items():
        print(f"  {name:<9}{text}")
    for index, note in enumerate(notes or ["nothing"]):
        print(f"  {'' if index else 'Assumed':<9}{note}")
    print(f"  {'Picture':<9}{path}")
