"""What a user says about a level's places."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from pipeline import InputError, Key, Range
from pipeline.stages.model.place import Kind

MOST_PLACES = 400
KINDS_OF_KEY = {
    "buildings": ("village", "street"),
    "radius": ("spot",),
    "size": ("city",),
    "forms": ("village",),
    "signs": ("village",),
    "palette": ("village",),
}


@dataclass(frozen=True)
class PlaceKeys:
    kind: Kind = "spot"
    at: tuple[float, float] | Literal["summit", "auto"] = "auto"
    title: str | None = None
    seed: Annotated[int, Range(ge=0)] | None = None
    buildings: Annotated[int, Range(ge=0, le=300)] | None = None
    radius: Annotated[float, Range(ge=4, le=100)] | None = None
    size: Annotated[int, Range(ge=16, le=1024)] | None = None
    forms: dict[str, Annotated[int, Range(ge=0)]] | None = None
    signs: list[str] | None = None
    palette: dict[Literal["walls", "roofs", "shutters"], list[str]] | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The keys that are given and that only some kinds read."""
        given = {name: getattr(self, name) for name in KINDS_OF_KEY if name != "buildings"}
        return {name: value for name, value in given.items() if value is not None}


PlacesConfig = Annotated[dict[str, PlaceKeys] | Literal["auto"] | None, Key("places")]


def check_places(places: Mapping[str, PlaceKeys]) -> None:
    if not places:
        raise InputError("places is empty. Name a place, or give places=auto, or places=null for the seeds' world.")
    if len(places) > MOST_PLACES:
        raise InputError(f"places: a level may have {MOST_PLACES} places, and this has {len(places)}.")
    seen: dict[str, str] = {}
    for name, place in places.items():
        if not re.fullmatch(r"\w[\w-]{0,63}", name):
            raise InputError(
                f"places.{name}: an id has up to 64 letters, digits, _ and -. Put the name to show in its title."
            )
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise InputError(f"places.{twin} and places.{name} differ only by case, which some disks ignore.")
        for key in (field.name for field in fields(place)):
            if getattr(place, key) is not None and place.kind not in KINDS_OF_KEY.get(key, (place.kind,)):
                kinds = " or a ".join(KINDS_OF_KEY[key])
                raise InputError(f"places.{name}.{key} is read for a {kinds}, and places.{name}.kind is {place.kind}.")
        if place.kind == "village" and place.buildings is not None and place.buildings < 3:
            raise InputError(f"places.{name}.buildings: a village has from 3 to 300, got {place.buildings}.")
