import json

import numpy as np
import pytest

from pipeline.stages.checks.stage import Margins
from tests.stages.places.village.villages import GROUNDS


@pytest.mark.slow
@pytest.mark.parametrize("setting", GROUNDS)
def test_a_village_keeps_every_rule_on_the_dug_ground_with_a_road_to_its_square(bake, tmp_path, setting):
    np.save(tmp_path / "ground.npy", GROUNDS[setting].height[24:97, 24:97])
    world = bake(
        *("terrain=file", f"terrain.path={tmp_path / 'ground.npy'}", "terrain.cell=5", "terrain.sea_level=0"),
        "places={v:{kind:village,at:[180,180],buildings:16,signs:[Inn],forms:{tower:1}},camp:{at:[180,30]}}",
        "roads.main={from:camp,to:v,class:road}",
        "targets=[markers,check_rules]",
        f"out={tmp_path / 'out'}",
    )
    kept = {rule["rule"] for rule in world.read("check_rules", Margins).rules if rule["margin"] >= 0}
    assert {"floor", "footing", "apron", "step", "way in", "door to street", "clear street", "grade"} <= kept
    markers = json.loads((tmp_path / "out" / "markers.json").read_text())
    assert [each["place"] for each in markers["buildings"]] == ["v"] * 16
    assert [each["sign"] for each in markers["buildings"] if each["sign"]] == ["Inn"]
    at_square = {road["class"] for road in markers["roads"] if "v" in (road["from"], road["to"])}
    assert at_square == {"road", "lane"}
