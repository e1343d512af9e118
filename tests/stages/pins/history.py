"""A seeded history of edits to one level. After each, all that lies outside its reach must be as it was."""

import json
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import shapely

from pipeline import BuildError
from pipeline.stages.pins.file import read_pins
from tests.stages.pins.coast import Level

NEAR = 30.0  # m within which one road or place can push another road aside
SLOPES = 25.0  # m from a change within which the ground may change
TARGETS = "targets=[markers,ground,godot]"
VILLAGES = ("port", "ham")
NAMED = ("main", "climb", "ore")


@dataclass
class Edit:
    """`keys` are set, and these things may then change, with the roads that hang on them."""

    keys: dict
    places: set = field(default_factory=set)
    roads: set = field(default_factory=set)
    building: str | None = None
    holds: object = None  # what must be true of the build that follows


class History:
    KINDS = ("move", "via", "keep_out", "place_seed", "road_seed", "building", "far_place", "pin_and_reroll")

    def __init__(self, folder, cache, seed):
        self.level, self.luck, self.keys = Level(folder, cache), random.Random(seed), {}
        self.built, self.done, self.refused, self.rewritten = self._build({}), Counter(), [], []

    def _overrides(self, keys):
        return [TARGETS, *(f"{key}={json.dumps(value).replace('"', '')}" for key, value in keys.items())]

    def _build(self, keys, *more):
        return self.level.build(*self._overrides(self.keys | keys), *more)

    def step(self, kind):
        """False if the edit was refused, which must leave the output as it was."""
        edit = getattr(self, f"_{kind}")()
        try:
            after = self._build(edit.keys)
        except BuildError as error:
            assert "Traceback" not in str(error), error
            self.refused.append((edit.keys, str(error)))
            assert [path for path in self._build({}).written if path != "build.json"] == []
            return False
        check_local(edit, self.built, after)
        assert edit.holds is None or edit.holds(after), edit
        self.rewritten.append((kind, len(after.written), len(after.files)))
        self.keys, self.built = self.keys | edit.keys, after
        self.done[kind] += 1
        return True

    def check_against_a_clean_build(self):
        folder = self.level.folder
        assert self._build({}, f"out={folder / 'clean'}", f"cache={folder / 'empty'}").files == self.built.files

    def _aside(self, at, least, most):
        step = self.luck.uniform(least, most) * np.exp(2j * np.pi * self.luck.random())
        return [round(float(at[0] + step.real), 1), round(float(at[1] + step.imag), 1)]

    def _freed(self, name):
        """An edit to a pinned thing needs its pin released first, which may itself change it."""
        if self.level.pins.exists() and name in read_pins(self.level.pins).ids:
            for each in self.level.unpin(name).removed:
                self.keys = {
                    key: value
                    for key, value in self.keys.items()
                    if not key.startswith(f"buildings.{each.partition('.')[2]}_")
                }
            self.built = self._build({})

    def _move(self):
        name = self.luck.choice(sorted(self.built.footings))
        self._freed(f"places.{name}")
        self._drop_edits(name)
        old = self.built.footings[name].at
        keys = {f"places.{name}.at": self._aside(old[::2], 15, 40)}
        return Edit(keys, {name}, holds=lambda after: after.footings[name].at != old)

    def _drop_edits(self, place):
        """A village that is laid out afresh has other buildings."""
        if stale := [key for key in self.keys if key.startswith(f"buildings.{place}_")]:
            self.keys = {key: value for key, value in self.keys.items() if key not in stale}
            self.built = self._build({})

    def _via(self):
        name = self.luck.choice(NAMED)
        self._freed(f"roads.{name}")
        at = self._aside(self.built.line(name).interpolate(0.55, normalized=True).coords[0], 15, 40)
        return Edit(
            {f"roads.{name}.via": [at]}, roads={name}, holds=lambda b: b.line(name).dwithin(shapely.Point(at), 1)
        )

    def _keep_out(self):
        """Across a road, beside a village or anywhere, but on no place's ground or gates."""
        places = shapely.union_all([self.built.outline(name) for name in self.built.footings])
        gates = shapely.MultiPoint([gate.lead[0, ::2] for each in self.built.footings.values() for gate in each.gates])
        while True:
            on_road = self.built.line(self.luck.choice(NAMED)).interpolate(self.luck.random(), normalized=True)
            beside = self._aside(self.built.footings[self.luck.choice(VILLAGES)].at[::2], 50, 100)
            x, z = self.luck.choice([on_road.coords[0], on_road.coords[0], beside, self._aside((300, 280), 0, 260)])
            corners = np.round([[x - 18, z - 12], [x + 16, z - 15], [x + 3, z + 19]]).tolist()
            if not ((area := shapely.Polygon(corners)).dwithin(places, 3) or area.dwithin(gates, 31)):
                break
        crossed = {name for name in self.built.links if self.built.line(name).dwithin(area, 3)}
        for name in crossed:
            self._freed(f"roads.{name}")
        crossed = {name for name in self.built.links if self.built.line(name).dwithin(area, 3)}
        keys = {"route.keep_out": [*self.keys.get("route.keep_out", []), {"polygon": corners}]}
        return Edit(keys, roads=crossed, holds=lambda b: not any(b.line(name).intersects(area) for name in b.links))

    def _place_seed(self):
        name = self.luck.choice(VILLAGES)
        self._freed(f"places.{name}")
        self._drop_edits(name)
        keys = {f"places.{name}.seed": self.luck.randrange(10**6)}
        old = {tuple(each["at"]) for each in self.built.buildings(name).values()}
        return Edit(keys, {name}, holds=lambda b: not old & {tuple(each["at"]) for each in b.buildings(name).values()})

    def _road_seed(self):
        name = self.luck.choice(NAMED)
        self._freed(f"roads.{name}")
        old = self.built.road(name)
        return Edit(
            {f"roads.{name}.seed": self.luck.randrange(10**6)}, roads={name}, holds=lambda b: b.road(name) != old
        )

    def _building(self):
        name, old = self.luck.choice(sorted(self.built.buildings().items()))
        choices = {"at": self._aside(old["at"][::2], 0.3, 1.0), "yaw": round(old["yaw"] + 0.08, 3), "removed": True}
        choices |= {"form": "inn" if old["form"] != "inn" else "house", "sign": f"Sign{self.luck.randrange(999)}"}
        key = self.luck.choice(sorted(choices))
        keys = {f"buildings.{name}.{key}": choices[key]}
        return Edit(keys, building=name, holds=lambda after: after.buildings().get(name) != old)

    def _far_place(self):
        """Outside the room that each other place may fill, and joined by a road that it names."""
        name = f"camp{len(self.built.footings)}"
        at = self._aside((440, 300 - 55 * (len(self.built.footings) - 4)), 0, 10)
        keys = {f"places.{name}": {"at": at}, f"roads.to_{name}": {"from": name, "to": "mine", "class": "path"}}
        return Edit(keys, {name}, {f"to_{name}"})

    def _pin_and_reroll(self):
        ids = [f"places.{self.luck.choice(VILLAGES)}", f"roads.{self.luck.choice(NAMED)}"]
        held = self.level.pin(*ids, more=self._overrides(self.keys)).held
        self.built, before = self._build({}), self.built
        assert self.built.files == before.files, f"pinning {ids} changed the world"
        places = {name for name in before.footings if f"places.{name}" not in held}
        for name in places:
            self._drop_edits(name)
        roads, before = {name for name in before.links if f"roads.{name}" not in held}, self.built
        kept = [name for name in before.links if name not in roads]
        return Edit(
            {"seed": self.luck.randrange(1, 10**6)},
            places,
            roads,
            holds=lambda after: all(np.array_equal(after.links[name].route, before.links[name].route) for name in kept),
        )


def check_local(edit, before, after):
    def both(shape_of, name):
        return shape_of(before, name) | shape_of(after, name)

    outline, line = type(before).outline, type(before).line
    for name in before.footings.keys() - edit.places:
        (*old, old_buildings), (*new, new_buildings) = before.place(name), after.place(name)
        assert old == new, f"{edit} changed places.{name}"
        for each in (old_buildings.keys() | new_buildings.keys()) - {edit.building}:
            assert old_buildings.get(each) == new_buildings.get(each), f"{edit} changed buildings.{each}"

    # A road hangs on the edit if it runs near a place or a road that has changed.
    moved = [
        both(outline, name)
        for name in edit.places
        if name not in before.footings or before.place(name) != after.place(name)
    ]
    changed = {name for name in before.links | after.links if before.road(name) != after.road(name)}
    causes, unexplained = [*moved, *(both(line, name) for name in changed & edit.roads)], changed - edit.roads
    while hanging := {name for name in unexplained if shapely.dwithin(both(line, name), causes, NEAR).any()}:
        causes, unexplained = [*causes, *(both(line, name) for name in hanging)], unexplained - hanging
    assert not unexplained, f"{edit} changed the roads {unexplained}"

    reach = shapely.union_all([*moved, *_differences(before, after)])
    z, x = np.nonzero(np.abs(after.ground - before.ground) > 0.005)
    shapely.prepare(reach)
    assert shapely.dwithin(reach, shapely.points(x, z), SLOPES).all(), f"{edit} changed ground far from it"
    for path in after.written:
        if path.startswith("godot/world/parts/textures/"):  # shared, and written when the first part needs it
            assert path not in before.files, f"{edit} rewrote {path}"
            continue
        shape = _shape_of_file(path, after)
        assert shape is None or reach.dwithin(shape, SLOPES), f"{edit} rewrote {path}"

    standing = {
        f"Villages/{each['place']}/Buildings/{name}"
        for name, each in after.buildings().items()
        if name in before.buildings()
    }
    standing |= {f"Roads/{name}" for name in before.links if before.road(name) and after.road(name)}
    standing |= {f"Places/{name}" for name in before.footings}
    assert standing <= before.nodes & after.nodes, f"{edit} lost nodes"


def _differences(before, after):
    """Where roads lie, or buildings stand, in one build and not in the other."""
    old, new = (
        {(road["class"], *point) for road in built.markers["roads"] for point in road["points"]}
        for built in (before, after)
    )
    yield shapely.MultiPoint([(x, z) for _, x, _, z in old ^ new])
    for one, other in ((before.buildings(), after.buildings()), (after.buildings(), before.buildings())):
        yield from (shapely.Polygon(each["footprint"]) for name, each in one.items() if other.get(name) != each)


def _shape_of_file(path, built):
    """The ground that a file draws, or None for the few that list the whole world."""
    if tile := re.fullmatch(r"godot/world/terrain/solid/tile_(\d+)_(\d+)\.res", path):
        z, x = map(int, tile.groups())
        return shapely.box(x, z, x + 128, z + 128)
    if chunk := re.fullmatch(r"godot/world/terrain/meshes/chunk_(\d+)_(\d+)\.res", path):
        z, x = (128 * int(index) for index in chunk.groups())
        # Chunks share the vertices on their edges, and those follow from the detail up to half a chunk away.
        return shapely.box(x - 64, z - 64, x + 192, z + 192)
    if not (part := re.match(r"godot/world/parts/(roads|junctions|villages|terraces)/([\w-]+)", path)):
        assert "/parts/" not in path, path
        return None
    kind, name = part.groups()
    if kind in ("villages", "terraces"):
        return built.outline(name.partition("_")[0])
    if kind == "roads":
        return next(
            shapely.LineString(np.array(r["points"])[:, ::2]) for r in built.markers["roads"] if r["id"] == name
        )
    nodes = {
        each.get("id") or each["name"]: each["at"] for each in built.markers["junctions"] + built.markers["places"]
    }
    return shapely.Point(nodes[name][::2])
