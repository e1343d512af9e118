"""The tiles of a VRT, vetted before GDAL opens it, since GDAL would follow any address that it holds."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from pipeline import InputError, depends_on
from pipeline.stages.terrain.read.gdal_files import opened, stated_units
from pipeline.stages.terrain.read.impostors import refuse_impostor

# GDAL's names for a part of a file: the text before the file's path, the path, and the text after it.
PARTS = (
    re.compile(r'(?i)((?:NETCDF|HDF5|ZARR|GPKG):")([^"]+)(".*)'),
    re.compile(r"(?i)((?:NETCDF|HDF5|GPKG):)((?:[a-z]:(?=[\\/]))?[^:]+)(:.*)"),
    re.compile(r"(?i)(GTIFF_DIR:\d+:)(.+)()"),
    re.compile(r"(/vsi(?:zip|tar)/\{)([^}]+)(\}.*)"),
    re.compile(r"(?i)(/vsi(?:zip|tar)/)(.+?\.(?:zip|kmz|tar|tgz|tar\.gz))((?:[\\/].*)?)"),
    re.compile(r"(/vsigzip/)(.+)()"),
)
RESCALING = ("ScaleRatio", "ScaleOffset", "Exponent", "LUT", "PixelFunctionType", "Scale")


def declare_tiles(path: Path, seen: frozenset[Path] = frozenset()) -> list[str]:
    """Declare all that a mosaic reads or would read. Returns the units of height that its tiles state."""
    if not path.is_file() or path.resolve() in seen:
        return []
    with path.open("rb") as file:
        if b"<VRTDataset" not in file.read(1024):
            return []
    try:
        mosaic = ElementTree.parse(path)
    except ElementTree.ParseError as error:
        raise InputError(f"it is truncated or damaged ({error}).") from error
    units: list[str] = []
    for text, folder, bare in dict.fromkeys(_sources(mosaic.getroot(), path.parent)):
        before, file_name, after = next(
            (match.groups() for part in PARTS if (match := part.fullmatch(text))), ("", text, "")
        )
        tile = Path("" if before.startswith("/vsi") else folder, file_name).absolute()
        if not (tile.is_file() or (before.upper().startswith("ZARR") and tile.is_dir())):
            raise InputError(f"its tile {text} is not a local file.")
        for each in (tile, *_neighbours(tile)):
            depends_on(each)
        try:
            refuse_impostor(tile)
            if not bare:
                units += declare_tiles(tile, seen | {path.resolve()})
                # A mosaic inside an archive could not be vetted.
                with opened(f"{before}{tile}{after}", without=("VRT",) if before else ()) as source:
                    units += stated_units(source, 1) if source.count == 1 else []
        except InputError as error:
            raise InputError(f"in its tile {text}: {error}") from error
    return [] if any(element.tag in RESCALING for element in mosaic.iter()) else list(dict.fromkeys(units))


def _sources(mosaic: ElementTree.Element, folder: Path) -> Iterator[tuple[str, Path, bool]]:
    """Each tile's name, the folder from which it is found, and whether it holds bare samples."""
    for parent in mosaic.iter():
        for element in parent:
            if element.tag.lower().split("}")[-1] in ("sourcefilename", "sourcedataset"):
                bare = parent.get("subClass") == "VRTRawRasterBand"
                relative = {key.lower(): value for key, value in element.items()}.get("relativetovrt", str(int(bare)))
                yield element.text or "", folder if relative != "0" else Path(), bare


def _neighbours(tile: Path) -> list[Path]:
    """Files that would change how a tile is read by appearing beside it: overviews, masks, metadata, world files."""
    ending = tile.suffix
    added = (".aux.xml", ".aux", ".hdr", ".msk", ".msk.ovr", ".ovr")
    replacing = (".aux", ".hdr", ".prj", ".rrd", ".tab", ".wld", f"{ending}w", f"{ending[:2]}{ending[-1:]}w")
    return [
        tile.parent / f"{stem}{case(each)}"
        for stem, endings in ((tile.name, added), (tile.stem, replacing))
        for each in endings
        for case in (str.lower, str.upper)
    ]
