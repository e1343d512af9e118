from random import Random

import numpy as np
import pytest
import shapely

from pipeline.stages.checks.passage import Obstacles
from pipeline.stages.model.road import RoadClass
from pipeline.stages.places.village.dress.facade import Wall
from pipeline.stages.places.village.dress.paving import slips_between
from pipeline.stages.places.village.dress.roof import THICKNESS, Roof
from pipeline.stages.places.village.dress.sheet import STONE, Sheet
from pipeline.stages.places.village.house import Block, Measures
from pipeline.stages.places.village.network import Network, Street
from pipeline.stages.places.village.plane import area, clip, from_xz, offset, polygon, ring_of
from pipeline.stages.places.village.seating import Aprons

BOX = np.array([0, 8, 8 + 6j, 6j])


def roofed(ring, blind, hipped=False):
    sheet, roof = Sheet(), Roof.over(Block(ring, 2, 1, blind), 6.0, 40.0, hipped)
    roof.draw(sheet, STONE, STONE, STONE, Random(0))
    return roof, Obstacles.of([sheet.merged()[1]])


def test_clipping_and_offsetting_a_box():
    assert area(clip(BOX, 1, 3)) == pytest.approx(18)
    assert area(clip(BOX, 1j, -1j)) == 0
    assert offset(BOX, [1, 2, 0, 0]) == pytest.approx([-1j, 10 - 1j, 10 + 6j, 6j])


def test_the_ridges_of_two_neighbours_meet_over_their_party_wall():
    west, _ = roofed(np.array([0, 8, 9 + 6j, 6j]), (-np.inf, 6.0, -np.inf, -np.inf), hipped=True)
    east, _ = roofed(np.array([8, 16, 16 + 6j, 9 + 6j]), (-np.inf, -np.inf, -np.inf, 6.0))
    assert west.ends[0] == east.ends[1] == 8.5 + 3j and west.ridge == east.ridge == 8.5
    assert west.gables == (1, -1) and east.gables == (1, 3)


@pytest.mark.parametrize("seed", range(25))
def test_a_roof_covers_all_of_any_convex_block(seed):
    luck = np.random.default_rng(seed)
    corners = np.r_[BOX + from_xz(luck.uniform(-1.5, 1.5, (4, 2))), from_xz(luck.uniform(-1, 8, (seed % 3, 2)))]
    ring = ring_of(shapely.multipoints(np.c_[corners.real, corners.imag]).convex_hull)
    roof, solid = roofed(ring, (-np.inf,) * len(ring), hipped=seed % 2)
    x, z = luck.uniform(-2, 10, (2, 300))
    x, z = (each[shapely.contains_xy(polygon(ring), x, z)] for each in (x, z))
    tops = np.fmax.reduce([solid.underfoot(np.c_[x, np.full(len(x), y), z]) for y in np.arange(6.0, 11)])
    assert tops.min() >= roof.eave - 0.05 and tops.max() <= roof.ridge + THICKNESS + 0.01


@pytest.mark.parametrize("hipped", [False, True])
def test_no_sky_shows_through_a_roof_from_below(hipped):
    sheet = Sheet()
    Roof.over(Block(BOX, 2, 1, (-np.inf,) * 4), 6.0, 40.0, hipped).draw(sheet, STONE, STONE, STONE, Random(0))
    (mesh,), _ = sheet.merged()
    under = mesh.positions[mesh.triangles[mesh.normals[mesh.triangles[:, 0], 1] < -0.1]]
    assert shapely.union_all(shapely.polygons(under[..., ::2]), grid_size=1e-3).covers(polygon(BOX))


def test_a_short_gap_between_quays_is_paved_and_a_beach_is_left():
    quays = [shapely.box(west, 0, west + 20, 12) for west in (0, 26, 90)]
    slips = shapely.union_all(slips_between(quays, shapely.box(0, -3, 110, 3), shapely.Polygon()))
    assert slips.covers(shapely.box(20.3, 3.3, 25.7, 11)) and not slips.intersects(shapely.box(55, 4, 80, 12))


def test_no_door_opens_on_the_bottom_of_a_dip_in_its_street():
    along, lane = np.arange(21), RoadClass(width=3, max_grade=0.2, radius=3, max_cut=3, max_fill=2, carries="walkers")
    network = Network(None, 0j, BOX, 0.0, (Street(along + 0j, lane, 21, y=0.16 * abs(along - 10)),))
    measures = Measures(0.3, 1.5, (1.7, 2.3), 3.0, 0.5, 0.5, 8.0, 4.0, 3.0, 1.4, 3.0)
    before = np.array([5, 10, 15])
    aprons = Aprons(before + 4j, np.full(3, -1j), before, np.zeros(3), -np.inf, network, measures)
    assert aprons.fit.tolist() == [True, False, True]


def test_a_bank_hides_only_the_windows_that_are_in_it():
    wall = Wall(0j, 8 + 0j, -np.inf, [0.0, 0.0, 0.0, 2.0, 5.0])
    assert [wall.covered_to(run) for run in (1, 3, 5, 8)] == [0, 0, 2, 5]
