"""A plug-in that adds one of everything that a scene can hold. It suits the seeds' world and any level.

python -m pipeline 'plugins=[examples.stone_circle]' 'stone_circle.at=[1000,640]'
"""

from typing import Annotated

import numpy as np

from pipeline import InputError, Range, stage
from pipeline.stages.deck.boxes import make_boxes
from pipeline.stages.geometry.forms import cone, copies, on_ground, ring
from pipeline.stages.geometry.water import dry_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.materials import Material
from pipeline.stages.model.scene import Area, Label, Marker, Part, Path, Scene


@stage(joins="parts")
def stone_circle(
    ground: Heightfield,
    *,
    at: tuple[float, float] = (1000.0, 640.0),
    radius: Annotated[float, Range(ge=6)] = 10.0,
    flowers: Annotated[int, Range(ge=0, le=1_000_000)] = 2000,
    words: str = "The Old Stones",
) -> Scene:
    """Stones round an obelisk and an altar, in a bed of flowers, with a round for a guard to walk."""
    patrol = on_ground(ground, ring(at, 1.3 * radius, 24))
    bed = on_ground(ground, ring(at, np.random.default_rng(0).uniform(1.5, 2.5, flowers) * radius, flowers))
    x, y, z = on_ground(ground, at).tolist()
    if not dry_at(ground, *ring(at, 2.5 * radius, 24).T).all():
        raise InputError(f"stone_circle.at: there is no dry ground for {2.5 * radius:g} m all round {list(at)}.")

    stone, feet = cone(0.7, 3.0, "granite", top=0.45, sides=5), on_ground(ground, ring(at, radius, 9), lift=-0.3)
    circle = Part(
        "Ruins/circle",
        layer="ruins",
        boxes=make_boxes([x, y, z + 3], [2.4, 2.0, 1.0], tag="wall", material="granite"),
        meshes=(cone(1.0, 8.0, "crystal", top=0.3, sides=4, at=(x, y - 1, z)),),
        instances=(copies("Stones", [stone], feet, yaw=np.arange(9), solid=(1.0, 3.0, 1.0)),),
        paths=(Path("Patrol", np.vstack([patrol, patrol[:1]]), metadata={"speed": 1.5}),),
        areas=(Area("stone_circle", (x, y, z), (2 * radius, 12.0, 2 * radius), metadata={"music": "drone"}),),
        markers=(Marker("offering", (x, y + 1, z + 3), metadata={"loot": ["gold", "key"]}),),
        labels=(Label("Inscription", words, (x, y + 0.7, z + 3.5), (2.2, 0.5)),),
        materials={"granite": Material("#8b8f98"), "crystal": Material("#7fe0d0", glows=True)},
        metadata={"age": 4000},
    )
    blooms = copies("Flowers", [cone(0.02, 0.35, "#e85a9c", top=0.12, sides=4)], bed)
    return Scene((circle, Part("Ruins/flowers", "plants", instances=(blooms,))), figures={"stones": len(feet)})
