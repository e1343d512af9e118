"""Plants and rocks as the live view draws them."""

from typing import Annotated

from pipeline import Range, stage
from pipeline.stages.export.plant_files import BY_VERTEX
from pipeline.stages.model.scatter import Scatter, Species
from pipeline.stages.model.scene import Part, Scene


@stage(config="view")
def view_plants(scatter: Scatter, species: dict[str, Species], *, plants: Annotated[int, Range(ge=0)]) -> Scene:
    shown, parts = scatter.thinned(plants), []
    for name in scatter.layers:
        mesh = species[name].far[0]
        copies = shown.of(name).copies(name, mesh)
        parts.append(Part(f"Scatter/{name}", "plants", instances=(copies,), materials={mesh.material: BY_VERTEX}))
    return Scene(tuple(parts))
