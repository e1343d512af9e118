"""A level in plan and profile, before the ground is dug."""

from dataclasses import dataclass, field
from typing import Any

from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import Junction, Road


@dataclass(frozen=True)
class Level:
    """What a stage that joins the collection `layouts` returns, and what the stage `level` makes of them all."""

    places: tuple[Footing, ...] = ()
    roads: tuple[Road, ...] = ()
    junctions: tuple[Junction, ...] = ()
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
