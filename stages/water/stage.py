"""The stages that give a terrain its water."""

from pipeline import stage
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Part, Scene
from pipeline.stages.water.config import RiversConfig, Samples
from pipeline.stages.water.masks import with_masks


@stage
def watered(terrain: Heightfield, *, rivers: RiversConfig) -> Heightfield:
    """The terrain with its rivers and lakes, on which everything is planned. Its heights are the terrain's."""
    terrain = terrain.replaced(notes=())
    is_marked = vars(terrain)["river"] is not None and not terrain.rivers
    if not (rivers.count or rivers.courses or rivers.lake_area or is_marked):
        return terrain
    from pipeline.stages.water.plan import with_water

    made = with_water(terrain, rivers)
    if rivers.lake_area and len(made.lakes) == len(terrain.lakes):
        return made.replaced(notes=("No hollow is as large as rivers.lake_area and as deep as rivers.lake_depth.",))
    return made


@stage(when={"places": None})
def way_terrain(watered: Heightfield) -> Heightfield:
    """The terrain on which the seeds' world is planned."""
    return with_masks(watered).replaced(notes=())


@stage
def wetness(terrain: Heightfield, *, samples: Samples) -> Heightfield:
    """On the terrain's overview, a `height` from 0 on a crest to 1 where water gathers."""
    from pipeline.stages.water.flow import Flow

    flow = Flow(terrain, samples)
    return Heightfield(flow.wetness(), flow.grid.cell)


@stage(joins="parts")
def water_parts(watered: Heightfield) -> Scene:
    """The entries in markers.json. The water itself is drawn with the ground."""
    rivers = [
        {"id": river.id, "points": river.points, "widths": river.widths, "mouth": river.mouth}
        for river in watered.rivers
    ]
    lakes = [
        {"center": lake.center, "radius": lake.radius, "level": lake.level, "outline": lake.outline}
        for lake in watered.lakes
    ]
    length = sum(Polyline(river.points).length for river in watered.rivers)
    figures = {"rivers": len(rivers), "river_m": round(length)} if rivers else {}
    return Scene((Part("Rivers", "water", sections={"rivers": rivers, "lakes": lakes}),), figures)
