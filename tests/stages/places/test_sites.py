import itertools
import math

import numpy as np
import pytest

from pipeline import BuildError, InputError, arguments
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import water_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.pins import Pins
from pipeline.stages.model.place import Site
from pipeline.stages.places.layout import place
from pipeline.stages.places.sites import places
from pipeline.stages.places.spot import lay_spot

Z, X = np.mgrid[0:1201:10, 0:1601:10]
COAST = Heightfield(0.04 * (1300 - X) + 70 * np.exp(-((X - 400) ** 2 + (Z - 500) ** 2) / 200**2), 10, sea_level=0)


def sites(*overrides, terrain=COAST):
    return {item.key: item.value for item in places(terrain, Pins(), **arguments(places, *overrides)).items}


def spot(terrain, at, **options):
    keys = arguments(place)
    return lay_spot(terrain, Site("a", "spot", at, "A", 0, 12.0, options=options), keys["spot"], keys["classes"])


def test_the_seeds_world_lists_no_place():
    assert sites() == {}


def test_a_place_stands_at_its_point_or_on_the_summit():
    found = sites("places.old_mill.at=[900,300]", "places.top={at:summit,title:The Top}")
    assert (found["old_mill"].at, found["old_mill"].title, found["top"].title) == ((900, 300), "Old Mill", "The Top")
    assert ground_at(COAST, *found["top"].at) == pytest.approx(COAST.height.max(), abs=0.5)


def test_a_places_seed_follows_from_the_levels_and_its_id_alone():
    one, two = sites("places.a.at=[900,300]"), sites("places.b.at=[200,900]", "places.a.at=[800,300]")
    assert one["a"].seed == two["a"].seed != two["b"].seed
    assert sites("places.a.at=[900,300]", "seed=1")["a"].seed != one["a"].seed
    assert sites("places.a={at:[900,300],seed:7}")["a"].seed == 7


@pytest.mark.parametrize("seed", range(4))
def test_automatic_places_are_dry_apart_and_suit_their_names(seed):
    found = sites("places=auto", f"seed={seed}")
    assert {"harbour", "village", "lookout", "camp"} <= found.keys()
    assert 1300 - found["harbour"].at[0] < 60
    assert not water_at(COAST, *np.transpose([site.at for site in found.values()])).any()
    assert all(math.dist(a.at, b.at) > a.room + b.room for a, b in itertools.combinations(found.values(), 2))


def test_an_automatic_site_stays_when_a_far_place_moves_or_its_own_seed_changes():
    keys = "places.fort={kind:village,buildings:10}", "places.a.at=[400,500]"
    at = sites(*keys)["fort"].at
    assert sites(*keys, "places.a.at=[380,500]", "places.fort.seed=5")["fort"].at == at


def test_an_automatic_site_keeps_out():
    at = sites("places.a.at=auto")["a"].at
    moved = sites("places.a.at=auto", f"route.keep_out=[{{center:[{at[0]},{at[1]}],radius:200}}]")["a"].at
    assert math.dist(at, moved) > 200


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["places.a.at=[1500,300]"], r"places.a.at=\[1500,300\] is in the sea"),
        (["places.a.at=[-5,300]"], "places.a.at.* off the map"),
        (["places.a.at=[900,300]", "places.b.at=[905,300]"], "places.b is on top of places.a"),
        (["places.port.at=[900,300]", "places.Port.at=[200,300]"], "places.port and places.Port differ only by case"),
        (["places.a={at:[900,300],buildings:5}"], "places.a.buildings is read for a village"),
        (["places.a={kind:village,buildings:2}"], "from 3 to 300"),
        (["places.a={kind:town}"], "places.a.kind: expected spot or village"),
        (["places={}"], "places is empty"),
        (["places.a.at=[900,300]", "route.keep_out=[{polygon:[[800,200],[1000,200],[900,400]]}]"], "route.keep_out"),
        (["places={" + ",".join(f"p{n}:{{}}" for n in range(401)) + "}"], "may have 400 places"),
    ],
)
def test_bad_places_are_refused_by_their_key(overrides, message):
    with pytest.raises(InputError, match=message):
        sites(*overrides)


def test_a_village_with_no_gentle_ground_is_refused():
    with pytest.raises(BuildError, match=r"Give places\.a\.at"):
        sites("places.a.kind=village", terrain=Heightfield(0.8 * X, 10))


def test_a_spot_on_the_flat_is_full_size_and_open_all_round():
    footing = spot(Heightfield(0 * X + 5, 10), (100, 100)).footing
    assert footing.at == (100, 5, 100)
    assert np.hypot(*(footing.outline - 100).T) == pytest.approx(12)
    assert [gate.classes[0] for gate in footing.gates] == ["road"] * 12


def test_a_spot_on_a_slope_shrinks_and_takes_paths_along_the_contour_alone():
    footing = spot(Heightfield(0.5 * X, 10), (100, 100)).footing
    assert np.hypot(*(footing.outline - 100).T) == pytest.approx(5, abs=0.2)
    assert {gate.id for gate in footing.gates if "path" in gate.classes} >= {"a_000", "a_180"}
    assert all("path" not in gate.classes for gate in footing.gates if abs(gate.outward[0]) > 0.9)


def test_a_spot_at_the_maps_edge_is_refused():
    with pytest.raises(BuildError, match="off the map"):
        spot(COAST, (2, 600))


def test_a_keep_out_area_beside_an_automatic_place_does_not_move_it():
    x, z = at = sites("places.a.at=auto")["a"].at
    for aside in ([x + 45, z], [x, z - 45], [x - 45, z]):
        assert sites("places.a.at=auto", f"route.keep_out=[{{center:{aside},radius:15}}]")["a"].at == at
