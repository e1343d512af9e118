"""The paths that the navigation mesh must give, from the spawn."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.stages.export.navigation.regions import ANYWHERE, ROADS
from pipeline.stages.export.sights import sights_of
from pipeline.stages.model.scene import Scene
from pipeline.stages.walk.legs import Leg, Stop


def navigate_legs(scene: Scene, further: Sequence[Stop]) -> list[Leg]:
    """To every place, freely and by road alone; into every building; and to any `further` stops."""
    spawn = next(marker.at for marker in scene.markers if marker.name == "spawn"), "the spawn"

    def leg(stop: Stop, layers: int = ANYWHERE) -> Leg:
        name = f"from the spawn to {stop[1]}{' by road' if layers == ROADS else ''}"
        return replace(Leg.through("navigate", name, [spawn, stop]), layers=layers)

    # The middle of the seeds' city may be inside a block.
    places = [(sight.at, sight.id) for sight in sights_of(scene) if sight.kind != "city" or "way" not in scene.sections]
    rooms = [(each["at"], f"the middle of {each['id']}") for each in scene.sections.get("buildings", ())]
    by_road = [leg(stop, ROADS) for stop in places if scene.roads and "way" not in scene.sections]
    return [*map(leg, [*places, *rooms, *further]), *by_road]
