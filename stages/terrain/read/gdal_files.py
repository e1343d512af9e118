"""Opening a file with GDAL, so that it reads only local files and the cache knows each of them."""

import codecs
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader, MemoryFile

from pipeline import InputError, depends_on
from pipeline.stages.terrain.read import names, units
from pipeline.stages.terrain.read.raster import UnknownFormat

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)

# These fetch from servers, or read files that they do not list, and the cache could not see either change.
UNTRACKED_DRIVERS = {
    *("DAAS", "DERIVED", "EEDA", "EEDAI", "GDALG", "GTI", "HTTP", "KMLSUPEROVERLAY", "NGW", "OGCAPI", "PLMOSAIC"),
    *("PostGISRaster", "STACIT", "STACTA", "WCS", "WMS", "WMTS"),
}
SETTINGS = {
    "AAIGRID_DATATYPE": "Float32",  # or "nan" in a grid of whole numbers is read as 0
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",  # shuts every network file system
    "CPL_VSIL_GZIP_WRITE_PROPERTIES": False,  # or reading an archive leaves a file beside it
    "GDAL_CACHEMAX": 64 * 2**20,
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # or a truncated JPEG ends in grey
    "GDAL_ONE_BIG_READ": False,  # or a truncated raw raster ends in zeros
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # or a truncated PNG ends in rubbish
    "GTIFF_REPORT_COMPD_CS": True,
}
TEXT_GRID = re.compile(rb"(?i)(\xef\xbb\xbf)?(ncols|nrows|north:)")
GDAL_ERRORS = (RasterioError, CPLE_BaseError, CRSError)


@contextmanager
def opened(name: str, without: tuple[str, ...] = ()) -> Iterator[DatasetReader]:
    """`name` is a path, or GDAL's name for a part of a file. `without` names more drivers to leave out."""
    with rasterio.Env(**SETTINGS) as env, _recognisable(name) as plain:
        try:
            source = DatasetReader(plain, driver=sorted(set(env.drivers()) - UNTRACKED_DRIVERS - set(without)))
        except GDAL_ERRORS as error:
            if "not recognized as" in str(error):
                raise UnknownFormat("it is not a heightfield in any known format, or it is truncated.") from error
            raise InputError(f"it is truncated, damaged or not a heightfield ({_one_line(error)}).") from error
        with source:
            for file in _local_files(source):
                depends_on(file)
            try:
                yield source
            except GDAL_ERRORS as error:
                raise InputError(f"it is truncated or damaged ({_one_line(error)}).") from error


def stated_units(source: DatasetReader, band: int) -> list[str]:
    """What a band, its description and the headers beside it give as the unit of height."""
    described = names.unit_of(source.descriptions[band - 1] or "")
    stated = [source.units[band - 1], described if described and units.metres_in(described) else None]
    for file in _local_files(source):
        if file.suffix.lower() in (".prj", ".hdr"):
            stated += z_units(file)
    return [unit for unit in stated if unit and units.is_stated(unit)]


def z_units(header: Path) -> list[str]:
    """GDAL reads past the Zunits line of an ArcInfo header. A number there is the values in a metre."""
    text = header.read_text("utf-8-sig", "replace")
    if not text.strip():
        raise InputError(f"{header.name} beside it is empty. Restore it, or remove it if the file is in metres.")
    found = re.findall(r"(?im)^\s*z ?_?units[ \t=]+(.*\S)", text)
    return [
        f"{unit} to the metre" if unit[0].isdigit() else unit for unit in found if not re.fullmatch(r"1\.?0*", unit)
    ]


def _local_files(source: DatasetReader) -> list[Path]:
    return [Path(file) for file in source.files if not file.startswith("/vsi") and Path(file).is_file()]


@contextmanager
def _recognisable(name: str) -> Iterator[str]:
    """GDAL does not know a text grid that begins with a byte-order mark or with words, so it gets a mended copy."""
    path = Path(name)
    with ExitStack() as stack:
        start = stack.enter_context(path.open("rb")).read(1024) if path.is_file() else b""
        if TEXT_GRID.match(start) and _mended(start) != start:
            name = stack.enter_context(MemoryFile(_mended(path.read_bytes()), filename="grid.asc")).name
            for system in filter(Path.is_file, map(path.with_suffix, (".prj", ".PRJ"))):
                stack.enter_context(MemoryFile(system.read_bytes(), Path(name).parent.name, f"grid{system.suffix}"))
        yield name


def _mended(grid: bytes) -> bytes:
    return re.sub(rb"(?im)^(na|n/a|none|nodata)(?=\s)", b"nan", grid.removeprefix(codecs.BOM_UTF8))


def _one_line(error: BaseException) -> str:
    return " ".join(str(error.__cause__ or error).split()).rstrip(".")
