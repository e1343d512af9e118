import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from pipeline import BuildError, InputError
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.places.street.allot import allot
from tests.stages.places.street.towns import flat, in_world, terrain_of, town_on

SOUTH = ("start=[300,50]", "town.at=[300,250]", "street.headings=1")


def ground_under(terrain, building):
    across, _, deep = building["size"]
    x, z = np.meshgrid(np.linspace(-0.5, 0.5, 161) * across, np.linspace(-0.5, 0.5, 101) * deep)
    return ground_at(terrain, *in_world(building, np.stack([x, 0 * x, z], axis=-1).reshape(-1, 3))[:, ::2].T)


def apron_slope(building):
    return (building["door"][1] - building["apron"][1]) / 5.3


def assert_apart(town):
    for one, other in itertools.combinations(town.buildings, 2):
        (along, left), (other_along, other_left) = town.along_and_left(one["at"]), town.along_and_left(other["at"])
        assert left * other_left < 0 or abs(along - other_along) >= (one["size"][0] + other["size"][0]) / 2 + 1.99


def test_the_default_town_is_nine_buildings_five_east_and_four_west_from_22_to_130_m():
    town = town_on(flat(), *SOUTH)
    assert Counter(building["form"] for building in town.buildings) == {"house": 6, "hall": 2, "cyber": 1}
    assert sum(building["at"][0] > 300 for building in town.buildings) == 5
    assert [town.buildings[i]["at"][2] - 250 for i in (0, -1)] == pytest.approx([22, 130], abs=2)
    signs = {building["sign"] for building in town.buildings}
    assert signs == {"", "The Bunkhouse", "The Long Table", "Splice & Solder"}


def test_each_door_faces_the_street_across_its_apron():
    for building in town_on(flat(), *SOUTH).buildings:
        assert in_world(building, [0, 0, building["size"][2] / 2]) == pytest.approx(building["door"])
        assert abs(building["door"][0] - 300) == pytest.approx(2 + 5.3)
        assert abs(building["apron"][0] - 300) == pytest.approx(2)


def test_the_safe_house_is_in_the_bunkhouse_and_the_street_place_holds_every_building():
    town = town_on(flat(), *SOUTH)
    markers = {marker.name: marker.at for marker in town.plan.markers}
    assert markers["safe_house"] == next(b["at"] for b in town.buildings if b["sign"] == "The Bunkhouse")
    (place,) = town.plan.places
    offsets = np.array([building["at"] for building in town.buildings]) - place.center
    assert (np.abs(offsets) < np.array(place.size) / 2).all()


def test_a_floor_is_15_cm_over_the_highest_ground_even_a_single_spike():
    rng = np.random.default_rng(0)
    terrain = terrain_of(lambda x, z: 10 + 0.3 * (rng.random(x.shape) < 0.03) * (abs(x - 300) > 8), side=450, cell=1.0)
    for building in town_on(terrain, *SOUTH).buildings:
        assert 0.15 - 1e-6 <= building["at"][1] - ground_under(terrain, building).max() < 0.19


@pytest.mark.parametrize("seed", range(4))
def test_no_spike_of_ground_stands_through_an_apron(seed):
    rng = np.random.default_rng(seed)
    spikes = terrain_of(
        lambda x, z: 10 + 0.1 * z + 0.5 * (rng.random(x.shape) < 0.05) * (abs(abs(x - 300) - 5) < 2), side=450, cell=1.0
    )
    town = town_on(spikes, *SOUTH)
    for building in town.buildings:
        (x, y, z), step = building["apron"], np.subtract(building["door"], building["apron"])
        share, aside = np.linspace(0, 1, 160)[:, None], np.linspace(-1.1, 1.1, 67)
        edge = np.interp(z + aside, *town.street[:, [2, 1]].T)
        top = (1 - share) * edge + share * (y + step[1])
        assert (ground_at(spikes, x + share * step[0], z + aside) - top).max() < 0.04


def test_on_a_steep_hillside_plots_cross_to_the_low_side_and_floors_rise():
    terrain = terrain_of(lambda x, z: 0.45 * x)
    town = town_on(terrain, *SOUTH)
    assert_apart(town)
    for building in town.buildings:
        assert building["at"][0] < 300
        assert building["at"][1] > ground_under(terrain, building).max() + 1
        assert -0.34 <= apron_slope(building) < -0.32


def test_a_plot_slides_past_a_knoll_and_the_rest_stay():
    level = town_on(flat(), *SOUTH).buildings
    x0, _, z0 = level[-1]["at"]
    moved = town_on(terrain_of(lambda x, z: 10 + 5.0 * (np.hypot(x - x0, z - z0) < 3)), *SOUTH).buildings
    assert moved[:-1] == level[:-1]
    assert moved[-1]["at"][0] == pytest.approx(x0)
    assert abs(apron_slope(moved[-1])) <= 0.34
    assert 5 < abs(moved[-1]["at"][2] - z0) < 14


def test_no_plot_stands_in_a_river():
    terrain = flat()
    terrain = replace(terrain, river=np.isfinite(terrain.height) & (abs(terrain.coordinates()["z"][:, None] - 300) < 6))
    for building in town_on(terrain, *SOUTH).buildings:
        assert abs(building["at"][2] - 300) > 4 + building["size"][0] / 2


def test_no_plot_stands_on_the_way_that_leads_to_the_street():
    town = town_on(flat(), *SOUTH, lead_in=[[312, 330], [312, 240], [300, 240]])
    assert all(building["at"][0] < 300 or building["at"][2] > 335 for building in town.buildings)


def test_a_street_in_a_gorge_is_refused_naming_town_at():
    with pytest.raises(BuildError, match=r"town\.at=\[300,250\].*0\.34"):
        town_on(terrain_of(lambda x, z: 0.6 * abs(x - 300)), *SOUTH)


def test_a_building_takes_the_side_place_and_id_that_it_is_given():
    town = town_on(flat(), *SOUTH, "town.buildings=[{form:hall,side:right,along:100,id:inn},{},{safe_house:true}]")
    assert [building["id"] for building in town.buildings] == ["inn", "house_1", "house_2"]
    along, left = town.along_and_left(town.buildings[0]["at"])
    assert along == pytest.approx(100, abs=2)
    assert left < 0


def test_a_sign_changes_nothing_but_its_own_building():
    plain, signed = (town_on(flat(), *SOUTH, *edit).buildings for edit in ((), ("town.buildings.0.sign=Inn",)))
    assert signed[0]["sign"] == "Inn"
    assert (signed[0]["id"], signed[0]["at"], signed[1:]) == (plain[0]["id"], plain[0]["at"], plain[1:])


def test_a_full_street_is_packed_and_an_overfull_one_names_its_length():
    def houses(count):
        return f"town.buildings=[{','.join(['{form:house}'] * count)}]"

    assert_apart(town_on(flat(), *SOUTH, houses(24)))
    for count in (29, 100):
        with pytest.raises(BuildError, match=r"street\.length"):
            town_on(flat(), *SOUTH, houses(count))
    with pytest.raises(InputError, match="at most 100"):
        town_on(flat(), *SOUTH, houses(101))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("town.buildings.3.form=hause", r"town\.buildings\.3\.form.*Did you mean house"),
        ("town.buildings.1.id=house_1", r"town\.buildings\.1\.id"),
        ("town.forms.hall.skin=glass", r"town\.forms\.hall\.skin"),
        ("town.forms.house.across=2.5", r"town\.forms\.house\.across"),
        ("town.forms.hall.door=[5,3]", r"street\.piece"),
    ],
)
def test_a_bad_building_is_refused_by_its_key(override, message):
    with pytest.raises(InputError, match=message):
        town_on(flat(), *SOUTH, override)


def test_allotting_finds_the_cheapest_set_that_trying_every_set_finds():
    rng, doors, outcomes = np.random.default_rng(1), np.arange(5) * 4.0, set()
    for _ in range(25):
        costs = np.where(rng.random((3, 2, 5)) < 0.25, rng.random((3, 2, 5)), np.inf)
        widths = rng.choice([5.0, 10.0, 18.0], 3)
        least = min(
            (
                sum(costs[i][plot] for i, plot in enumerate(plots))
                for plots in itertools.product(np.ndindex(2, 5), repeat=3)
                if all(
                    plots[i][0] != plots[j][0] or 8 * abs(plots[i][1] - plots[j][1]) >= widths[i] + widths[j]
                    for i, j in ((0, 1), (0, 2), (1, 2))
                )
            ),
            default=np.inf,
        )
        chosen = allot(costs, doors, widths)
        outcomes.add(chosen is None)
        assert (np.inf if chosen is None else costs[np.arange(3), *chosen.T].sum()) == pytest.approx(least, rel=0.06)
    assert outcomes == {True, False}
