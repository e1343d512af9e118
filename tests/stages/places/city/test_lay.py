"""A city as a place of a level."""

import numpy as np
import pytest
import shapely
from scipy.cluster.hierarchy import DisjointSet

from pipeline import BuildError, InputError, arguments
from pipeline.stages.city.cells import ROAD
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Site
from pipeline.stages.places.city.lay import lay_city
from pipeline.stages.places.city.style import CityStyle, city_style
from pipeline.stages.places.layout import place

Z, X = np.mgrid[0:601:5, 0:601:5]
KEYS, STYLE = arguments(place), city_style(**arguments(city_style))


def site_of(seed=0, size=48):
    return Site("metro", "city", (300, 300), "Metro", seed, 110.0, options={"size": size})


def city_on(height, site=None, style=STYLE, **water):
    terrain = Heightfield(height + 0.0 * X, 5, **water)
    return lay_city(terrain, site or site_of(), style, KEYS["classes"], shapely.Polygon(), KEYS["city"])


def parapets(laid):
    boxes = laid.parts[0].boxes
    return boxes["center"].values[boxes["tag"].values == "wall"]


@pytest.mark.parametrize("seed", range(12))
def test_every_gate_leads_to_the_node_over_road_cells(seed):
    site = site_of(seed, 16 + 7 * seed)
    laid = city_on(20 + 0.015 * (seed % 3) * X, site)
    cells, (entry,) = STYLE.cells_of(site), laid.parts[0].sections["cities"]
    nodes = {each.id: each.at for each in laid.junctions} | {"metro": laid.footing.at}
    joined = DisjointSet(nodes)
    for street in laid.streets:
        joined.merge(street.start, street.end)
        assert street.points[[0, -1]] == pytest.approx(np.array([nodes[street.start], nodes[street.end]]))
        col, row = ((street.points - entry["origin"])[:, ::2] // 3).astype(int).T
        inside = (np.minimum(col, row) >= 0) & (np.maximum(col, row) < len(cells))
        assert (cells[row[inside], col[inside]] == ROAD).all()
    assert joined.n_subsets == 1
    assert len({street.id for street in laid.streets}) == len(laid.streets)
    assert len(laid.footing.gates) >= 2
    assert all(tuple(gate.lead[-1]) == nodes[gate.node] for gate in laid.footing.gates)


def test_on_a_gentle_slope_it_is_dug_in_with_no_plinth():
    laid = city_on(20 + 0.05 * X)
    (pad,) = laid.earthworks.pads
    assert laid.footing.at[1] == pytest.approx(35, abs=0.3)
    assert not pad.cut_only
    assert not len(parapets(laid))


def test_on_a_steep_slope_only_its_low_side_stands_on_a_plinth():
    laid = city_on(20 + 0.25 * X)
    assert laid.earthworks.pads[0].cut_only
    assert laid.figures["plinth_m"] < 0.25 * 152 * 0.7
    assert len(parapets(laid))
    assert parapets(laid)[:, 0].max() < 300
    assert [bank.id for bank in laid.earthworks.beds] == [gate.id for gate in laid.footing.gates]


def test_what_cannot_be_built_is_refused_by_its_key():
    with pytest.raises(BuildError, match=r"places\.metro\.at=\[300,300\].* water"):
        city_on(0.1 * (X - 250), sea_level=0)
    with pytest.raises(InputError, match=r"places\.metro is a city, and city=none"):
        city_on(20, style=CityStyle())
    with pytest.raises(InputError, match=r"places\.metro\.size .* 80"):
        city_on(20, style=CityStyle(3.0, STYLE.dressing, cells=np.zeros((80, 60), np.uint8)))
