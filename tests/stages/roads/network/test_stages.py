"""The network as a build makes it, from the keys that a user types."""

import numpy as np
import pytest

from pipeline import InputError
from pipeline.stages.model.level import Level


@pytest.fixture
def network(bake, tmp_path):
    x, z = np.meshgrid(*[np.arange(0, 801, 8.0)] * 2)
    np.savetxt(tmp_path / "hills.csv", 20 + 6 * np.sin(x / 90) * np.cos(z / 70), delimiter=",")
    terrain = "terrain=file", f"terrain.path={tmp_path / 'hills.csv'}", "terrain.cell=8"
    places = "places={west:{at:[100,400]},east:{at:[700,400]},mine:{at:[400,100]},farm:{at:[400,700]}}"
    main = "roads.main.from=west", "roads.main.to=east"
    return lambda *more: bake(*terrain, places, *main, "targets=[network]", *more).read("network", Level)


@pytest.mark.slow
def test_the_keys_of_roads_reach_the_network(network):
    level = network(
        "roads.ore={from:mine,to:main,class:cart}",
        "road_classes.cart={width:2.5,max_grade:0.2,radius:5,max_cut:2,max_fill:2}",
        "route.keep_out=[{polygon:[[300,380],[500,380],[400,470]]}]",
    )
    roads = {road.id: road for road in level.roads}
    assert (roads["ore"].road_class, roads["ore"].width, roads["ore"].start) == ("cart", 2.5, "mine")
    assert roads["ore"].end in {junction.id for junction in level.junctions}
    assert {road.road_class for road in level.roads if "farm" in (road.start, road.end)} == {"road"}


def test_a_misspelt_key_of_a_road_is_refused(network):
    with pytest.raises(InputError, match=r"roads.main.clas is not a key. Did you mean class"):
        network("roads.main.clas=track")
