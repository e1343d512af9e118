"""What the traffic's vehicles look like, and their sprites."""

from collections.abc import Mapping
from itertools import cycle
from typing import Annotated

from pipeline import Key, Range, stage
from pipeline.stages.art.bake import CameraConfig, bake
from pipeline.stages.art.surfaces import Surface
from pipeline.stages.art.vehicles import PAINTS, vehicle_meshes
from pipeline.stages.city.traffic.state import Vehicle
from pipeline.stages.model.sprite import Sprites

Vehicles = Annotated[dict[str, Vehicle], Key("traffic.vehicles")]


def vehicle_surfaces(vehicles: Mapping[str, Vehicle]) -> dict[str, list[Surface]]:
    return {
        name: [Surface.of(mesh) for mesh in vehicle_meshes(vehicle.radius, vehicle.length, paint)]
        for (name, vehicle), paint in zip(vehicles.items(), cycle(PAINTS))
    }


@stage(config="sprites", joins="sprite_sets")
def vehicle_sprites(
    *, vehicles: Vehicles, camera: CameraConfig, scale: Annotated[float, Range(ge=1, le=64)]
) -> Sprites:
    return Sprites({name: bake(shape, camera, scale) for name, shape in vehicle_surfaces(vehicles).items()})
