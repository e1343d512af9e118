"""Pinned things stay as they were built, and the rest goes round them."""

import numpy as np
import pytest

from pipeline import BuildError, InputError
from tests.stages.pins.coast import EVERY_KIND, Level, mound

pytestmark = pytest.mark.slow


def plans(built):
    roads = {road["id"]: np.array(road["points"])[:, ::2].tolist() for road in built.markers["roads"]}
    return roads, {name: (each["footprint"], each["door"][::2]) for name, each in built.buildings().items()}


def test_with_all_pinned_a_new_seed_and_an_empty_cache_change_no_byte(tmp_path, shared_cache):
    level, targets = Level(tmp_path, shared_cache, *EVERY_KIND), "targets=[markers,boxes,ground,godot]"
    before = level.build(targets)
    held = level.pin().held
    assert {"places.camp", "places.town", "places.row", "roads.climb"} < set(held)
    assert any("-" in name for name in held), "the roads that join places by themselves"
    assert level.build(targets, "seed=7", f"cache={tmp_path / 'empty'}").files == before.files
    level.unpin()
    assert level.build("seed=7").place("port") != before.place("port")


def test_places_that_were_chosen_automatically_stay(tmp_path, shared_cache):
    level = Level(tmp_path, shared_cache, "places=auto")
    before = level.build("targets=[markers]")
    level.pin("places.camp")
    assert level.build("targets=[markers]").files == before.files, "pinning one moves no other"
    level.pin()
    assert level.build("targets=[markers]", "seed=3").files == before.files


def test_a_road_holds_what_it_needs_and_the_rest_is_rerolled(level):
    before = level.build()
    change = level.pin("roads.climb")
    assert change.held == ("places.east", "places.port", "places.top", "roads.climb", "roads.main")
    assert "roads.main is pinned too, since roads.climb" in " ".join(change.notes)
    same = level.build()
    assert same.files == before.files and not {"place[ham]", "ground", "scene"} & same.ran

    after = level.build("seed=4")
    assert after.place("port") == before.place("port") and after.place("ham") != before.place("ham")
    assert (after.road("main"), after.road("climb")) == (before.road("main"), before.road("climb"))
    assert not {"place[port]", "link[main]", "link[climb]"} & after.ran


def test_a_road_that_would_come_first_gives_way_to_a_pinned_one(level):
    before = level.build()
    level.pin("roads.climb")
    after = level.build(
        "places.west={at:[40,290]}", "roads.across={from:west,to:mine,class:road,via:[[230,260],[420,240]]}"
    )
    assert after.road("climb") == before.road("climb") and after.line("across").intersects(after.line("climb"))


def test_unpin_releases_what_was_held_for_a_road_and_the_roads_that_need_a_place(level):
    level.pin("places.port", "roads.main", "roads.ore")
    assert level.unpin("roads.main").held == ("places.east", "places.mine", "places.port", "roads.ore")
    change = level.unpin("places.mine")
    assert change.held == ("places.port",) and "roads.ore is released too" in change.notes[0]
    with pytest.raises(InputError, match=r"places.prot is not pinned.*places.port"):
        level.unpin("places.prot")


def test_building_edits_and_signs_apply_to_a_pinned_village(level):
    before = level.build().buildings()
    level.pin("places.port")
    gone, *_, changed = (name for name in before if name.startswith("port"))
    edits = f"buildings.{gone}.removed=true", f"buildings.{changed}.form=inn", f"buildings.{changed}.sign=Anchor"
    edited = level.build(*edits, "seed=2", "places.ham.seed=1").buildings("port")
    assert gone not in edited and (edited[changed]["form"], edited[changed]["sign"]) == ("inn", "Anchor")
    assert [name for name in edited if edited[name] != before[name]] == [changed]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("places.port.at=[170,470]", "places.port.at contradicts.*unpin places.port"),
        ("places.port.seed=5", "places.port.seed contradicts.*unpin places.port"),
        ("places.port.buildings=11", "places.port.buildings contradicts.*buildings=10"),
        ("places.port.forms={tower:4}", "places.port.forms.tower contradicts"),
        ("places.east.kind=village", "places.east.kind contradicts"),
        ("places.new={at:[230,430]}", "places.new is on the ground of places.port, which is pinned"),
        ("roads.main.via=[[300,300]]", r"roads.main.via contradicts.*\[300,300\].*unpin roads.main"),
        ("roads.main.seed=1", "roads.main.seed contradicts"),
        ("roads.main.class=track", "roads.main.class contradicts"),
        ("roads.main.to=mine", "roads.main.to contradicts"),
        ("~places.port", "places.port is pinned, but the config has no such id. The nearest ids are places."),
        ("~roads.ore", "roads.ore is pinned, but the config has no such id. The nearest ids are roads."),
    ],
)
def test_a_key_that_contradicts_a_pin_is_refused(level, override, message):
    level.pin("roads.main", "roads.ore")
    with pytest.raises(InputError, match=message):
        level.build(override)


def test_on_resculpted_ground_pins_keep_their_plans_and_take_new_heights(tmp_path, shared_cache):
    level = Level(tmp_path, shared_cache, *EVERY_KIND)
    before = level.build()
    level.pin()
    junction = before.links["climb"].route[-1]
    at = {name: before.footings[name].at[::2] for name in ("top", "row", "town")} | {"port": (150, 440)}
    level.sculpt(mound(junction[::2], 2.5) + sum(mound(each, 1.5, 70) for each in at.values()))
    after = level.build("seed=9")
    assert plans(after) == plans(before)
    assert all(0.5 < after.footings[name].at[1] - before.footings[name].at[1] < 2.5 for name in at)
    assert 1 < after.links["climb"].route[-1, 1] - junction[1] < 3


def test_a_pinned_road_takes_new_heights_only_near_a_change(level):
    before = level.build()
    level.pin("roads.ore")
    old = before.links["ore"].route
    level.sculpt(mound(old[len(old) // 2, ::2], 3, 15))
    rise = level.build().links["ore"].route[:, 1] - old[:, 1]
    assert rise.max() > 0.3 and not rise[:25].any() and not rise[-25:].any()


@pytest.mark.parametrize("pinned", ["roads.ore", "places.ham"])
def test_ground_that_a_pin_cannot_follow_fails_the_build_by_name(level, pinned):
    before = level.build()
    level.pin(pinned)
    route = before.links["ore"].route
    level.sculpt(mound(route[len(route) // 2, ::2] if pinned == "roads.ore" else (110, 120), 40, 15))
    with pytest.raises(BuildError, match=f"{pinned} is pinned.*changed too much near.*unpin {pinned}") as failure:
        level.build()
    assert failure.value.exit_status == 1


def test_a_rule_that_a_pinned_road_breaks_names_its_pin(level):
    x, z = level.build().line("ore").interpolate(0.5, normalized=True).coords[0]
    level.pin("roads.ore")
    with pytest.raises(BuildError, match=r'Rule "keep out" \(ore.*unpin roads.ore'):
        level.build(f"route.keep_out=[{{center:[{x},{z}],radius:10}}]")


def test_a_deck_is_pinned_and_follows_its_ends(tmp_path, shared_cache):
    config = "places={top:{at:[300,110]},foot:{at:[300,260]}}", "roads.sky={from:top,to:foot,class:deck}"
    level = Level(tmp_path, shared_cache, *config)
    before = level.build()
    level.pin()
    assert level.build("seed=1").files == before.files
    level.sculpt(0.75)
    assert np.allclose(level.build().links["sky"].route - before.links["sky"].route, [0, 0.75, 0], atol=0.002)
