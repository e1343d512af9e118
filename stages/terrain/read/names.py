"""What the name of a column or a variable says: its direction, its unit, whether it holds heights."""

import re

from pipeline.stages.terrain.read import units

# Where a table has two pairs of axes, the earlier names are tried first.
EASTWARD = ("x", "easting", "east", "e", "rechtswert", "ost", "lon", "long", "lng", "longitude")
NORTHWARD = ("y", "northing", "north", "n", "hochwert", "nord", "lat", "latitude")
IN_DEGREES = ("lon", "long", "lng", "longitude", "lat", "latitude")
HEIGHTS = ("height", "heights", "heightmap", "elevation", "elevations", "elev", "altitude", "alt", "dem", "z")
FILLERS = {"point", "coord", "coords", "coordinate", "pos", "position", "utm", "value", "in"}


def _split(name: str) -> tuple[list[str], str | None]:
    """A name's words and its unit, which is in brackets or at the end, as in `Z (feet)` and `elevationFt`."""
    head, bracketed = re.split(r"[(\[]|$", name, maxsplit=1)
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=^[xyz])(?=coord))", " ", head).lower())
    unit = bracketed.strip(")] ") if units.is_stated(bracketed) else None
    for start in range(len(words)):
        tail = " ".join(words[start:])
        # In dem_50_cm the length is the cell's.
        if not unit and tail != "in" and not (start and words[start - 1].isdigit()) and _is_unit(words, start):
            words, unit = words[:start], tail
            break
    return [word for word in words if word not in FILLERS], unit


def _is_unit(words: list[str], start: int) -> bool:
    tail = " ".join(words[start:])
    if words[start] in (*EASTWARD, *NORTHWARD, *HEIGHTS) or not units.is_stated(tail):
        return False
    # A plural after a height's name, as in elevation_rods, is a unit even if it is not understood.
    plural = start == len(words) - 1 == 1 and words[0] in HEIGHTS and len(tail) > 3 and tail.endswith("s")
    return plural or units.metres_in(tail) is not None


def unit_of(name: str) -> str | None:
    return _split(name)[1]


def axis_of(name: str) -> str | None:
    """The word of EASTWARD or NORTHWARD by which it names an axis."""
    words = _split(name)[0]
    found = [word for word in words if word in EASTWARD + NORTHWARD and (len(words) == 1 or word not in ("e", "n"))]
    return found[0] if len(found) == 1 else None


def is_height(name: str) -> bool:
    return " ".join(_split(name)[0]) in HEIGHTS


def is_depth(name: str) -> bool:
    return bool({"depth", "depths"} & set(_split(name)[0]))
