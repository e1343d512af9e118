"""A street as a place of a level."""

import numpy as np
import pytest
import shapely

from pipeline import BuildError, InputError, arguments
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.pins import Pins
from pipeline.stages.model.place import Site
from pipeline.stages.places.layout import place
from pipeline.stages.places.sites import places
from pipeline.stages.places.street.lay import lay_street

Z, X = np.mgrid[0:801:5, 0:801:5]
FLAT = Heightfield(10 + 0 * X, 5)
KEYS = arguments(place)


def street_on(terrain, site=None, buildings=9):
    site = site or Site("mill", "street", (400, 400), "Mill", 0, 169.0, buildings)
    return lay_street(terrain, site, KEYS["classes"], shapely.Polygon(), KEYS["street"])


def deck_of(laid):
    return Polyline(laid.streets[-1].points)


def test_its_streets_lead_from_its_node_past_every_door():
    laid = street_on(FLAT)
    lane, deck = laid.streets
    assert (lane.start, lane.end, deck.road_class) == ("mill", deck.start, "deck")
    assert lane.points[0] == pytest.approx([400, 10, 400])
    assert deck_of(laid).length == pytest.approx(169)
    assert [each.id for each in laid.buildings[:3]] == ["mill_house_1", "mill_house_2", "mill_hall_1"]
    aprons = shapely.points([each.apron[::2] for each in laid.buildings])
    assert shapely.distance(shapely.LineString(deck_of(laid).plan), aprons) == pytest.approx(2)
    assert all(
        shapely.Polygon(laid.footing.outline).contains(shapely.Polygon(each.footprint)) for each in laid.buildings
    )


def test_no_gate_leads_in_over_the_street():
    laid = street_on(FLAT)
    assert len(laid.footing.gates) >= 6
    assert max(np.dot(gate.outward, deck_of(laid).headings[0]) for gate in laid.footing.gates) < 0.2


def test_on_a_hillside_it_keeps_near_the_contour_and_its_floors_keep_to_its_own_ground():
    laid = street_on(Heightfield(0.3 * X, 5))
    deck = deck_of(laid)
    assert abs(deck.headings[0, 0]) < 0.27
    assert np.abs(deck.grades).max() <= 0.08 + 1e-9
    assert {np.sign(each.at[0] - each.apron[0]) for each in laid.buildings} == {-1, 1}
    assert all(abs(each.at[1] - each.apron[1]) < 1 for each in laid.buildings)


@pytest.mark.parametrize("count", [1, 3, 30])
def test_it_has_as_many_buildings_as_are_asked_for(count):
    laid = street_on(FLAT, buildings=count)
    assert len({each.id for each in laid.buildings}) == count
    assert sum(each.sign == "The Bunkhouse" for each in laid.buildings) == (count >= 3)


def test_it_keeps_out_of_the_sea():
    laid = street_on(
        Heightfield(np.where(X > 370, 10, -5) * np.where(np.abs(Z - 400) < 60, 1, -0.0) - 1, 5, sea_level=0)
    )
    assert deck_of(laid).headings[0, 0] > 0.95


def test_neighbours_keep_off_each_other():
    given = "places={a:{kind:street,at:[400,400]},b:{kind:street,at:[400,520]},c:{at:[480,400]},d:{at:[320,400]}}"
    sites = [item.value for item in places(FLAT, Pins(), **arguments(places, given)).items]
    one, other = (shapely.Polygon(street_on(FLAT, site).footing.outline) for site in sites[:2])
    assert not one.intersects(other)
    assert min(one.distance(shapely.Point(site.at)) - site.room for site in sites[2:]) > 0


def edited(*edits):
    (item,) = places(FLAT, Pins(), **arguments(places, "places={mill:{kind:street,at:[400,400]}}", *edits)).items
    return {each.id: each for each in street_on(FLAT, item.value).buildings}


def test_an_edit_changes_one_building_and_moves_no_other():
    plain = edited()
    changed = edited("buildings.mill_house_2.removed=true", "buildings.mill_house_3={sign:Forge,form:cyber}")
    assert plain.keys() - changed.keys() == {"mill_house_2"}
    assert (changed["mill_house_3"].sign, changed["mill_house_3"].form) == ("Forge", "cyber")
    assert all(changed[name].door == plain[name].door for name in changed)
    x, _, z = np.add(plain["mill_cyber_1"].at, np.subtract(plain["mill_cyber_1"].at, plain["mill_house_5"].at))
    moved = edited(f"buildings.mill_house_1.at=[{x},{z}]")["mill_house_1"]
    assert moved.at[::2] == pytest.approx((x, z), abs=4)
    with pytest.raises(InputError, match="Did you mean mill_house_1"):
        edited("buildings.mill_hause_1.sign=Inn")


def test_what_cannot_be_built_is_refused_by_its_key():
    with pytest.raises(BuildError, match=r"places\.mill: no street .* places\.mill\.at"):
        street_on(Heightfield(0.8 * np.hypot(X - 400, Z - 400), 5))
    with pytest.raises(InputError, match=r"places\.mill\.buildings: .* 1 to 100"):
        street_on(FLAT, buildings=101)
