"""Units of length as files spell them, looked up in the EPSG registry."""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any

from pipeline import InputError

SPELLINGS = {
    **dict.fromkeys(("m", "masl", "mamsl", "metro"), "metre"),
    **dict.fromkeys(("usft", "ftus", "sft"), "us foot"),
    **{"ft": "foot", "feet": "foot", "survey": "us", "in": "inch", "inches": "inch", "yd": "yard", "fath": "fathom"},
    **{"mm": "millimetre", "cm": "centimetre", "dm": "decimetre", "km": "kilometre"},
}
# Words that stand beside a unit, or in its place, and say nothing of its size. Most name a datum.
ASIDES = {
    *("international", "intl", "none", "unknown", "unspecified", "undefined", "no", "default", "value", "values"),
    *("asl", "amsl", "msl", "ellipsoid", "ellipsoidal", "geoid", "orthometric", "navd", "ngvd", "cgvd", "egm", "wgs"),
    *("nn", "nhn", "dhhn", "nap", "ahd", "odn", "aod", "utm", "epsg", "zone", "nad", "etrs"),
}
UNREGISTERED = {"decimetre": 0.1, "inch": 0.0254}
UNIT_KEYS = ("units", "unit", "unittype", "zunits", "zunit", "verticalunits", "elevationunits", "heightunits")
AGREEING = 1e-4  # the share by which two statements may differ, as the foot and the US survey foot do


def _words(name: str) -> frozenset[str]:
    """One spelling of a unit's name. Empty if the text names no unit."""
    text = re.sub(r"^\W*in\s+|\b(above|relative)\b.*|(?<=[a-z])[.']", "", name.lower().replace("_", " "))
    text = re.sub(r"m[eè]t(er|re)", "metre", text)
    # A number before the unit scales it, which is not understood; one after it is a datum's year.
    words = re.findall(r"^\W*[\d.]+(?=\s*[a-z])|[^\W\d]+", text)
    kept = (
        SPELLINGS.get(word, word.removesuffix("s") if len(word) > 3 else word) for word in words if word not in ASIDES
    )
    return frozenset(" ".join(SPELLINGS.get(word, word) for word in kept).split())


@functools.cache
def _registry() -> dict[frozenset[str], float]:
    from pyproj.database import get_units_map

    lengths = {name: unit.conv_factor for name, unit in get_units_map("EPSG", "linear").items()}
    return {_words(name): metres for name, metres in reversed((lengths | UNREGISTERED).items())}


def is_stated(name: str | None) -> bool:
    return bool(name and _words(name))


def metres_in(name: str) -> float | None:
    """None if it is not understood."""
    words = _words(name)
    return 1.0 if words == {"metre"} else _registry().get(words)


def is_degrees(name: str | None) -> bool:
    return bool(name and re.search(r"deg|°", name.lower()))


def stated_in(attributes: Mapping[Any, Any]) -> list[str]:
    """The units that a variable's or a file's metadata gives its values."""
    named = (str(value) for key, value in attributes.items() if re.sub("[^a-z]", "", str(key).lower()) in UNIT_KEYS)
    return list(filter(is_stated, named))


def height_unit(statements: Iterable[str]) -> float | None:
    """Metres in the unit on which all of a file's statements agree. None if it makes none."""
    found = {}
    for name in statements:
        if not (metres := metres_in(name)):
            raise InputError(
                f"it gives its heights in {name!r}, which is not a unit that is understood. "
                "Set terrain.height_unit to a unit such as m or ft, or to the metres in one."
            )
        found[name] = metres
    if found and max(found.values()) > min(found.values()) * (1 + AGREEING):
        raise InputError(f"it gives its heights in both {' and '.join(found)}. Say which with terrain.height_unit.")
    return next(iter(found.values()), None)
