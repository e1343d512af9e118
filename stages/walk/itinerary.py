"""Every leg of one world's walk."""

import numpy as np

import pipeline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import DECK
from pipeline.stages.model.scene import Path, Scene
from pipeline.stages.walk.deck_legs import city_legs, landing_jumps, ramp_jumps, way_legs
from pipeline.stages.walk.drive_legs import drive_legs
from pipeline.stages.walk.legs import Leg, both_ways, building_legs, verge_legs
from pipeline.stages.walk.navigate_legs import navigate_legs


def legs_of(world: pipeline.World, navmesh: bool) -> list[Leg]:
    scene, ground = world.read("scene", Scene), world.read("ground", Heightfield)
    sections = scene.sections
    decks = [road for road in scene.roads if road.metadata["class"] == DECK]
    dug = [road for road in scene.roads if road.metadata["class"] != DECK]
    if "way" in sections:  # the seeds' decks are walked as whole trips, from the spawn and from the town
        decks = [
            Path(f"the {name}", np.array(section["points"]), section["width"], section)
            for name in ("way", "spur")
            if (section := sections.get(name))
        ]
        legs = way_legs(next(marker.at for marker in scene.markers if marker.name == "spawn"), decks[0])
        legs += city_legs(decks[0], decks[1], world.read("city_crossing", Path)) if "city" in sections else []
    else:
        legs = [leg for deck in decks for leg in both_ways("road", deck)]  # They are reached over the ground.
    for deck in decks:
        openings = [other.points[end] for other in decks + dug if other is not deck for end in (0, -1)]
        legs += ramp_jumps(deck, ground, openings) + landing_jumps(deck)
    for road in dug:
        legs += both_ways("road", road) + (verge_legs(road, ground) if road.metadata.get("place") is None else [])
    legs += [leg for path in scene.paths if path.width and not path.is_road for leg in both_ways("path", path)]
    if navmesh:
        far = [(leg.points[-1], leg.places[-1]) for leg in legs if leg.kind == "city"][:1]
        legs += navigate_legs(scene, far)
    return legs + building_legs(sections.get("buildings", ()), decks + dug, floored=not dug) + drive_legs(dug)
