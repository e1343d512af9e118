"""Save a generated mountain range, in the format that each file's ending names.

python -m benchmarks.mountains SIDE FILE ...
"""

import sys
from pathlib import Path

import numpy as np
import OpenEXR
import rasterio
import xarray as xr
from PIL import Image
from rasterio.transform import Affine

CELL = 2.0  # m
TOP = 2000.0  # m at the highest code of a picture
LONGEST_WAVE = 2048.0  # m
STEEPNESS = 0.035  # of each octave, so that ground is as rough at every size of map
DRIVERS = {".tif": "GTiff", ".asc": "AAIGrid", ".bil": "EHdr"}


def mountains(side: int) -> np.ndarray:
    """Noise with detail down to the cell, which neither compresses nor simplifies well."""
    random = np.random.default_rng(side)
    height = np.full((side, side), TOP / 2, np.float32)
    wave = LONGEST_WAVE
    while wave > CELL:
        knots = random.standard_normal((int(side * CELL / wave) + 2,) * 2, np.float32) * np.float32(wave * STEEPNESS)
        part = (side * CELL / wave,) * 2
        height += np.asarray(Image.fromarray(knots).resize((side, side), Image.Resampling.BICUBIC, (0, 0, *part)))
        wave /= 2
    return height


def save(height: np.ndarray, path: Path) -> None:
    side = len(height)
    if path.suffix in DRIVERS:
        options = {"tiled": True, "compress": "deflate", "predictor": 3, "zlevel": 1} if path.suffix == ".tif" else {}
        place = Affine(CELL, 0, 500_000, 0, -CELL, 5_000_000)
        holed = height.copy()
        holed[50::200, 50::200] = holed[: side // 8, : side // 8] = -9999  # small voids to fill, and one to leave
        with rasterio.open(
            path, "w", DRIVERS[path.suffix], side, side, 1, "EPSG:32633", place, "float32", -9999, **options
        ) as file:
            file.write(holed, 1)
    elif path.name.endswith(".terrarium.png"):
        packed = np.round((height.astype(np.float64) + 32768) * 256).astype(">u4")
        Image.fromarray(packed.view(np.uint8).reshape(side, side, 4)[..., 1:]).save(path, compress_level=1)
    elif path.suffix in (".png", ".r16"):
        codes = np.round(height * (65535 / TOP)).astype("<u2")
        codes.tofile(path) if path.suffix == ".r16" else Image.fromarray(codes).save(path, compress_level=1)
    elif path.suffix == ".exr":
        OpenEXR.File({"type": OpenEXR.scanlineimage}, {"Y": height}).write(str(path))
    elif path.suffix == ".npy":
        np.save(path, height)
    elif path.suffix == ".csv":
        np.savetxt(path, height, "%.2f", ",")
    elif path.suffix == ".xyz":
        row, col = np.indices(height.shape).reshape(2, -1)
        np.savetxt(path, np.column_stack([col * CELL, (side - row) * CELL, height.ravel()]), "%.2f")
    elif path.suffix == ".zarr":
        along = np.arange(side) * CELL
        xr.Dataset({"height": (("z", "x"), height)}, {"z": along, "x": along}).to_zarr(path, consolidated=False)
    else:
        raise SystemExit(f"cannot write {path}")


if __name__ == "__main__":
    ground = mountains(int(sys.argv[1]))
    for name in sys.argv[2:]:
        save(ground, Path(name))
