"""What a user says about single buildings, and which place each edit goes to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from math import dist
from typing import Annotated

from pipeline import InputError, Key
from pipeline.stages.model.place import Site

GROWN = re.compile(r"(.+)_[we]\d+[ns]\d+")  # the id of a building that a village has grown: its own, and a face's


@dataclass(frozen=True)
class Edit:
    at: tuple[float, float] | None = None
    yaw: float | None = None
    form: str | None = None
    sign: str | None = None
    scene: str | list[str] | None = None
    removed: bool = False


Edits = Annotated[dict[str, Edit], Key("buildings")]


def with_edits(sites: Sequence[Site], edits: Mapping[str, Edit]) -> list[Site]:
    """Each place with its own edits among its options, so that no other is laid out again."""
    villages = {site.id: site for site in sites if site.kind == "village"}
    streets = sorted((site.id for site in sites if site.kind == "street"), key=len, reverse=True)
    own: dict[str, dict[str, dict]] = {}
    seen: dict[str, str] = {}
    for name, edit in sorted(edits.items()):
        street = next((each for each in streets if name.startswith(f"{each}_") and not GROWN.fullmatch(name)), None)
        if not (villages or street):
            raise InputError(
                f"buildings.{name}: these keys edit the buildings of villages and streets, and this world has none."
            )
        if not re.fullmatch(r"\w[\w-]{0,95}", name):
            raise InputError(f"buildings.{name}: an id has up to 96 letters, digits, _ and -.")
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise InputError(f"buildings.{twin} and buildings.{name} differ only by case, which some disks ignore.")
        own.setdefault(street or _owner(name, edit, villages), {})[name] = dict(vars(edit))
    return [replace(site, options=site.options | {"edits": own[site.id]}) if site.id in own else site for site in sites]


def _owner(name: str, edit: Edit, villages: Mapping[str, Site]) -> str:
    """An id that no village has goes to the one that can offer the nearest."""
    grown = GROWN.fullmatch(name)
    if grown and grown[1] in villages:
        return grown[1]
    if (at := edit.at) is not None:
        return min(villages, key=lambda place: dist(villages[place].at, at))
    return max(villages, key=lambda place: SequenceMatcher(None, name, f"{place}_").ratio())
