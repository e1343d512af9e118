"""Bad input is refused with its key."""

import pytest
import shapely

from pipeline import InputError
from pipeline.stages.roads.network.keys import RoadKeys
from tests.stages.roads.network.making import land, planned

PLACES = {"port": (100, 500), "fort": (900, 500), "mine": (500, 100)}


@pytest.mark.parametrize(
    ("roads", "message"),
    [
        ({"main": ("prot", "fort")}, r"roads.main.from: prot is neither.*Did you mean port"),
        ({"main": ("port", None)}, r"roads.main.to is needed"),
        ({"main": ("port", "fort", "trak")}, r"roads.main.class: trak is not a class.*track"),
        ({"main": ("port", "main")}, r"roads.main.to names the road itself"),
        ({"main": ("port", "port")}, r"roads.main.to: .*begin and end at port"),
        ({"one": ("port", "two"), "two": ("fort", "one")}, r"roads.one to roads.two to roads.one"),
        ({"main": ("port", "fort"), "spur": ("port", "main")}, r"roads.spur.to: roads.main already ends at port"),
        ({"main": ("port", "fort"), "Main": ("port", "mine")}, r"roads.main and roads.Main differ only by case"),
        ({"mine": ("port", "fort")}, r"places.mine and roads.mine have one id"),
        ({"a/b": ("port", "fort")}, r"roads.a/b: an id has"),
        ({"fort-mien": RoadKeys(seed=1)}, r"roads.fort-mien needs from and to.*Did you mean fort-mine"),
        ({"main": ("port", "fort", "road", [(500, 1200)])}, r"roads.main.via.0: \[500,1200\] is off the map"),
        ({"main": ("port", "fort", "road", [(300, 500), (500, 950)])}, r"roads.main.via.1: .* is in water"),
        ({"main": ("port", "fort", "road", [(505, 100)])}, r"roads.main.via.0: .*places.mine"),
        ({"main": ("port", "fort", "road", [(700, 700)])}, r"roads.main.via.0: .*keep-out"),
        ({"main": ("port", "fort", "road", [(300, 500)] * 2)}, r"roads.main.via.1: .*the point before"),
        ({"main": ("port", "fort", "road", [(300, 500)] * 101)}, r"roads.main.via: a road may have 100"),
        ({f"r{i}": ("port", "fort") for i in range(1001)}, r"roads: a level may name 1,000"),
    ],
)
def test_bad_roads_are_refused(roads, message):
    with pytest.raises(InputError, match=message):
        planned(land(lambda x, z: 9 - z / 100, sea_level=0.0), PLACES, roads, [shapely.box(650, 650, 750, 750)])


def test_roads_need_places():
    with pytest.raises(InputError, match=r"roads.main needs places"):
        planned(land(), {}, {"main": ("port", "fort")})


def test_a_road_of_over_100_km_is_refused():
    with pytest.raises(InputError, match=r"roads.main: .* 150 km"):
        planned(land(size=200_000, cell=2000.0), {"a": (1e4, 1e4), "b": (16e4, 1e4)}, {"main": ("a", "b")})


def test_a_road_needs_only_what_lies_near_it():
    places = {"a": (500, 500), "b": (900, 500), "c": (9000, 9000), "d": (9400, 9000)}
    items, _, _ = planned(land(size=10_000, cell=50.0), places, {"one": ("a", "b"), "two": ("c", "d")})
    assert items[1].key == "two" and items[1].needs == {"footing": ["c", "d"], "link": []}
