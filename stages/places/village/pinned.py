"""A village's plan as a pin keeps it, and back again."""

import re
from dataclasses import asdict, fields

import numpy as np
import shapely

from pipeline.stages.geometry.sounding import with_soundings
from pipeline.stages.model.kept_plans import (
    Flat,
    KeptApron,
    KeptBlock,
    KeptBuilding,
    KeptGate,
    KeptHarbour,
    KeptLimits,
    KeptQuay,
    KeptStreet,
    KeptVillage,
)
from pipeline.stages.model.pins import contradiction
from pipeline.stages.model.place import Site
from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.village.allot import with_party_walls
from pipeline.stages.places.village.gates import Exit
from pipeline.stages.places.village.harbour import Harbour, Quay
from pipeline.stages.places.village.house import Apron, Block, House, Measures, Seat
from pipeline.stages.places.village.land import Land
from pipeline.stages.places.village.lattice import Grid
from pipeline.stages.places.village.network import Network, Street
from pipeline.stages.places.village.plan import Plan
from pipeline.stages.places.village.plane import from_xz, lift, xz
from pipeline.stages.places.village.relevel import mean_ground, relevelled, reseated
from pipeline.stages.places.village.settings import Village

FRINGE = 18.0  # m past the outline within which plots are kept, for the terraces round a building that is moved there


def kept_village(plan: Plan) -> KeptVillage:
    network, grid, land = plan.network, plan.grid, plan.network.land
    near = np.flatnonzero(shapely.dwithin(plan.outline, shapely.points(xz(grid.middles)), FRINGE))
    return KeptVillage(
        setting=plan.setting,
        centre=_flat(network.centre),
        square=_flats(network.square),
        outline=tuple(map(tuple, shapely.get_coordinates(plan.outline)[:-1].tolist())),
        gates=tuple(KeptGate(int(way.street), way.y, _flats(way.lead)) for way in plan.exits),
        streets=tuple(_kept_street(street, land) for street in network.streets),
        buildings=tuple(_kept_building(house, land) for house in plan.houses),
        yards=tuple(map(grid.name, plan.yards)),
        plots={grid.name(face): _flats(grid.points[grid.quads[face]]) for face in np.union1d(near, plan.yards)},  # type: ignore[misc]
        harbour=_kept_harbour(plan.harbour) if plan.harbour else None,
    )


def restored_village(kept: KeptVillage, site: Site, land: Land, config: Village, measures: Measures) -> Plan:
    """With new heights wherever the ground has changed under it."""
    key = f"places.{site.id}"
    for each in (each for each in kept.buildings if each.form not in config.forms):
        raise contradiction("village.forms", key, f"has a {each.form}")
    streets = tuple(map(_street, kept.streets))
    before = Network(land, complex(*kept.centre), from_xz(kept.square), config.quay, streets)
    exits = tuple(Exit(gate.street, from_xz(gate.lead), gate.level) for gate in kept.gates)
    sounded = np.array([point[3] for street in kept.streets for point in street.points])
    network, exits = relevelled(key, before, exits, sounded)
    houses = [reseated(key, _house(each, before), each.ground[1], before, network, measures) for each in kept.buildings]
    return Plan(
        kept.setting,
        _grid(kept, site.seed, config.face),
        network,
        tuple(with_party_walls(houses, measures.storey)),
        np.flatnonzero(np.isin(list(kept.plots), kept.yards)),
        _harbour(kept.harbour, before, network) if kept.harbour else None,
        exits,
        shapely.Polygon(kept.outline),
    )


def _flat(point: complex) -> Flat:
    return float(point.real), float(point.imag)


def _flats(points: np.ndarray) -> tuple[Flat, ...]:
    return tuple(map(tuple, xz(points).tolist()))


def _kept_street(street: Street, land: Land) -> KeptStreet:
    limits = KeptLimits(**{each.name: getattr(street.limits, each.name) for each in fields(KeptLimits)})
    points = with_soundings(land.terrain, lift(street.points, street.y))
    return KeptStreet(limits, points, bool(street.joins), bool(street.quay))


def _street(kept: KeptStreet) -> Street:
    table = np.array(kept.points)
    limits = RoadClass(**asdict(kept.limits))
    return Street(from_xz(table[:, :3:2]), limits, len(table), kept.joins, kept.quay, table[:, 1].copy())


def _kept_building(house: House, land: Land) -> KeptBuilding:
    seat, apron = house.seat, house.seat.apron
    return KeptBuilding(
        id=house.id,
        form=house.form,
        seed=house.seed,
        at=_flat(seat.at),
        floor=seat.floor,
        door=_flat(seat.door),
        facing=_flat(seat.facing),
        room=seat.room,
        ground=(seat.lowest, mean_ground(seat, land), seat.highest),
        apron=KeptApron(_flat(apron.foot), apron.kerb, (apron.edge.real, apron.edge_y, apron.edge.imag)),
        footprint=_flats(seat.footprint),
        blocks=tuple(KeptBlock(block.storeys, _flat(block.along), _flats(block.ring)) for block in house.blocks),
    )


def _house(kept: KeptBuilding, network: Network) -> House:
    foot, (x, y, z), (lowest, _, highest) = complex(*kept.apron.foot), kept.apron.edge, kept.ground
    edge = complex(x, z)
    apron = Apron(foot, kept.apron.kerb, int(network.nearest(np.array(edge))[1]), edge, y)
    door, facing, at = (complex(*point) for point in (kept.door, kept.facing, kept.at))
    seat = Seat(from_xz(kept.footprint), kept.floor, door, facing, at, kept.room, apron, lowest, highest)
    blocks = tuple(Block(from_xz(block.ring), block.storeys, complex(*block.ridge)) for block in kept.blocks)
    return House(kept.id, kept.form, blocks, seat, kept.seed)


def _kept_harbour(harbour: Harbour) -> KeptHarbour:
    quays = (KeptQuay(tuple(map(tuple, lift(quay.line, quay.y).tolist())), _flats(quay.edge)) for quay in harbour.quays)
    return KeptHarbour(harbour.water, harbour.deck, _flat(harbour.root), _flat(harbour.head), tuple(quays))


def _harbour(kept: KeptHarbour, before: Network, network: Network) -> Harbour:
    """It rises and falls with the streets behind it."""

    def rise(points: np.ndarray) -> np.ndarray:
        return np.asarray((network.y - before.y)[network.nearest(points)[1]])

    quays = []
    for quay in kept.quays:
        table = np.array(quay.line)
        line = from_xz(table[:, ::2])
        quays.append(Quay(line, from_xz(quay.edge), table[:, 1] + rise(line)))
    root, head = complex(*kept.root), complex(*kept.head)
    water = kept.water if network.land.water is None else network.land.water
    return Harbour(water, tuple(quays), root, head, kept.deck + float(rise(np.array(root))))


def _grid(kept: KeptVillage, seed: int, face: float) -> Grid:
    """Of loose faces, since only planning asks which are neighbours."""
    signed = (name.translate(str.maketrans("wens", "-+-+")) for name in kept.plots)
    cells = np.array([[int(number) for number in re.findall(r"[-+]\d+", name)] for name in signed])
    points, none = from_xz(list(kept.plots.values())).ravel(), np.zeros((0, 2), int)
    return Grid(seed, face, points, np.arange(len(points)).reshape(-1, 4), cells, none, none)
