"""A small level on a coast, and what a build of it leaves in its folder."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from pipeline import build
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Footing
from pipeline.stages.pins.change import pin, unpin
from pipeline.stages.roads.network.ways import Laid

CELL = 5
Z, X = np.mgrid[0:601:CELL, 0:601:CELL]
GROUND = 0.05 * (520 - Z + 12 * np.sin(X / 45)) + 8 * np.exp(-((X - 300) ** 2 + (Z - 120) ** 2) / 70**2)
PLACES = (
    "places={port:{kind:village,at:[150,470],buildings:10},ham:{kind:village,at:[110,120],buildings:5},"
    "east:{at:[540,410]},top:{at:[300,110]},mine:{at:[520,70]}}"
)
ROADS = "roads={main:{from:port,to:east,class:road},climb:{from:top,to:main,class:track},ore:{from:mine,to:east}}"
EVERY_KIND = (
    "places={port:{kind:village,at:[150,470],buildings:10},east:{at:[540,410]},camp:{at:auto},top:{at:summit},"
    "row:{kind:street,at:[80,100],buildings:3},town:{kind:city,at:[500,120],size:32}}",
    "roads={main:{from:port,to:east,class:road},climb:{from:top,to:main,class:track}}",
)


def mound(at, height, radius=40):
    return height * np.exp(-((X - at[0]) ** 2 + (Z - at[1]) ** 2) / radius**2)


class Level:
    """Its own terrain, pins and output in `folder`."""

    def __init__(self, folder, cache, *config):
        self.folder, self.cache, self.config = Path(folder), cache, config or (PLACES, ROADS)
        self.pins = self.folder / "pins.json"
        self.sculpt(0)

    def sculpt(self, change):
        np.save(self.folder / "coast.npy", (GROUND + change).astype("f4"))

    def arguments(self, *more):
        return [
            *("terrain=file", f"terrain.path={self.folder / 'coast.npy'}", f"terrain.cell={CELL}"),
            *("terrain.sea_level=0", f"cache={self.cache}", f"out={self.folder / 'out'}", "targets=[markers,ground]"),
            *[f"pins={self.pins}"] * self.pins.exists(),
            *self.config,
            *more,
        ]

    def build(self, *more):
        return Built.of(build(*self.arguments(*more)))

    def pin(self, *ids, more=()):
        return pin(ids, *self.arguments(*more, f"pins={self.pins}"))

    def unpin(self, *ids):
        return unpin(ids, *self.arguments())


@dataclass
class Built:
    markers: dict
    files: dict
    written: list
    ran: set
    ground: np.ndarray
    links: dict
    footings: dict
    nodes: set

    @classmethod
    def of(cls, world):
        scenes = {"": world.out / "godot/world/world.tscn"}
        scenes |= {f"Villages/{path.stem}/": path for path in world.out.glob("godot/world/parts/villages/*.tscn")}
        nodes = {
            f"{under}{parent}/{name}"
            for under, path in scenes.items()
            if path.exists()
            for name, parent in re.findall(r'\[node name="(.+?)".*? parent="(.+?)"', path.read_text())
        }
        return cls(
            json.loads((world.out / "markers.json").read_text()),
            json.loads((world.out / "build.json").read_text())["files"],
            world.changes.written,
            {stage["name"] for stage in world.stages if stage["status"] == "ran"},
            world.read("ground", Heightfield).height,
            world.read("link", Laid),
            world.read("footing", Footing),
            nodes,
        )

    def place(self, name):
        """All of a place, but for the classes of its streets, which follow the roads that arrive."""
        streets = {road["id"]: road["points"] for road in self.markers["roads"] if road["place"] == name}
        return self.footings[name].at, self.footings[name].outline.tolist(), streets, self.buildings(name)

    def buildings(self, place=None):
        return {each["id"]: each for each in self.markers["buildings"] if place in (None, each["place"])}

    def road(self, name):
        """The points of its own, however junctions have cut it."""
        return [way.points.tolist() for way in self.links[name].ways] if name in self.links else []

    def line(self, name):
        route = self.links[name].route if name in self.links else []
        return shapely.LineString(route[:, ::2]) if len(route) else shapely.LineString()

    def outline(self, name):
        return shapely.Polygon(self.footings[name].outline if name in self.footings else None)
