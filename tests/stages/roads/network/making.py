"""Small levels of spots, laid by the network's functions and judged by the checks, which share no code with them."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import shapely
import yaml

from pipeline.stages.checks.network import check_connected, check_nodes, check_spacing
from pipeline.stages.checks.roads import GROUND_THROUGH, survey_road
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.chance import noise_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model import scene
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.place import Site
from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.spot import Spot, lay_spot
from pipeline.stages.roads.alignment.request import SearchConfig
from pipeline.stages.roads.network.assemble import assemble
from pipeline.stages.roads.network.keys import Joining, RoadKeys, Routing
from pipeline.stages.roads.network.lay import lay_link
from pipeline.stages.roads.network.links import Planner
from pipeline.stages.roads.network.minding import Surroundings


def section(name):
    return yaml.safe_load((Path(__file__).parents[4] / "conf" / f"{name}.yaml").read_text())[name]


CLASSES = {name: RoadClass(**values) for name, values in section("road_classes").items()}
NETWORK = section("network")
SPOT = Spot(**section("spot"))


def land(height=lambda x, z: 0 * x, size=1000, cell=5.0, **more):
    x, z = np.meshgrid(*[np.arange(0, size + 1, cell)] * 2)
    return Heightfield(height(x, z) + 0 * x, cell, **more)


def hills(seed, tall=25.0):
    return land(lambda x, z: tall * noise_at(seed, np.c_[x.ravel(), z.ravel()] / 450, 3).reshape(x.shape))


@dataclass
class Built:
    level: Level
    links: dict
    surveys: list

    def route(self, name):
        return Polyline(self.links[name].route)

    def line(self, name):
        return shapely.LineString(self.route(name).plan)

    def arms(self, node):
        return [road for road in self.level.roads for end in (road.start, road.end) if end == node]

    @property
    def length(self):
        return sum(Polyline(road.points).length for road in self.level.roads)


def planned(terrain, places, roads=None, areas=(), seed=0, **network):
    values = NETWORK | network
    values["search"] = SearchConfig(**NETWORK["search"] | network.get("search", {}))
    joining, routing = (kind(**{each.name: values[each.name] for each in fields(kind)}) for kind in (Joining, Routing))
    footings = {
        name: lay_spot(terrain, Site(name, "spot", tuple(map(float, at)), name, 0, 12.0), SPOT, CLASSES).footing
        for name, at in places.items()
    }
    keys = {name: each if isinstance(each, RoadKeys) else RoadKeys(*each) for name, each in (roads or {}).items()}
    planner = Planner(terrain, footings, keys, CLASSES, joining, routing.search, shapely.union_all(areas), seed)
    return planner.items(), footings, routing


def laid(terrain, places, roads=None, areas=(), seed=0, **network):
    """It asserts that every rule of roads and junctions is kept."""
    items, footings, routing = planned(terrain, places, roads, areas, seed, **network)
    links, areas = {}, [Area(polygon=list(each.exterior.coords)) for each in areas]
    for item in items:
        near = {name: footings[name] for name in item.needs["footing"]}
        around = Surroundings(near, {name: links[name] for name in item.needs["link"]}, areas)
        links[item.key] = lay_link(terrain, item.value, around, CLASSES, routing)
    level = assemble(list(links.values()), footings)

    paths = [
        scene.Path(
            name=road.id,
            points=road.points.round(3),
            width=road.width,
            metadata={
                "class": road.road_class,
                "from": road.start,
                "to": road.end,
                "spans": [*map(asdict, road.spans)],
            },
        )
        for road in level.roads
    ]
    barred = shapely.union_all([area.shape for area in areas])
    surveys = [survey_road(path, CLASSES[path.metadata["class"]], terrain, terrain, barred) for path in paths]
    middles = {name: np.array(footing.at) for name, footing in footings.items()}
    findings = [finding for survey in surveys for finding in survey.findings if finding.rule is not GROUND_THROUGH]
    findings += check_nodes(paths, middles | {each.id: np.array(each.at) for each in level.junctions})
    findings += check_connected(paths, middles) + check_spacing(paths, surveys)
    assert [finding.sentence() for finding in findings if finding.broken] == []
    return Built(level, links, surveys)
