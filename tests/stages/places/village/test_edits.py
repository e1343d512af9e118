import numpy as np
import pytest

from pipeline import BuildError, InputError
from pipeline.stages.model.place import Site
from pipeline.stages.places.village.edits import Edit, with_edits
from tests.stages.places.village.villages import GROUNDS, lay, lines, records, village


def edit(**edits):
    return lay(GROUNDS["plain"], edits=edits)


def outlying():
    """The two houses that were placed last, which stand apart."""
    return [each for each in village("plain").buildings if each.form == "house"][-2:]


def assert_only(changed, *ids):
    before, after = records(village("plain").buildings), records(changed.buildings)
    assert {name for name in before | after if before.get(name) != after.get(name)} == set(ids)
    assert lines(changed) == lines(village("plain"))
    assert np.array_equal(changed.footing.outline, village("plain").footing.outline)
    return after


def test_a_building_is_moved_and_turned_with_its_pad_and_apron():
    house = outlying()[0]
    at = (house.at[0] - 1.2 * np.sin(house.yaw), house.at[2] - 1.2 * np.cos(house.yaw))
    changed = edit(**{house.id: {"at": at, "yaw": house.yaw + 0.15}})
    moved = assert_only(changed, house.id)[house.id]
    assert moved["at"][::2] == pytest.approx(at) and np.exp(1j * moved["yaw"]) == pytest.approx(
        np.exp(1j * (house.yaw + 0.15))
    )
    assert moved["size"][::2] == house.size[::2] and moved["apron"] != house.apron
    (pad,) = (pad for pad in changed.earthworks.pads if pad.id == house.id)
    assert pad.outline.tolist() == moved["footprint"]


def test_one_building_is_removed_another_added_there_and_a_third_changed():
    gone, other = outlying()
    changed = edit(
        **{
            gone.id: {"removed": True},
            "smithy": {
                "at": (gone.at[0] - np.sin(gone.yaw), gone.at[2] - np.cos(gone.yaw)),
                "form": "barn",
                "sign": "Nails",
            },
            other.id: {"form": "inn", "sign": "1984", "scene": "res://inn.tscn"},
        }
    )
    after = assert_only(changed, gone.id, "smithy", other.id)
    assert gone.id not in after and (after["smithy"]["form"], after["smithy"]["sign"]) == ("barn", "Nails")
    assert [after[other.id][key] for key in ("form", "sign", "scene", "at")] == [
        "inn",
        "1984",
        "res://inn.tscn",
        other.at,
    ]


def test_an_overlap_is_refused_naming_both():
    one, other = outlying()
    at = (other.at[0] - np.sin(other.yaw), other.at[2] - np.cos(other.yaw))
    with pytest.raises(BuildError, match=rf"buildings\.{one.id}: .* overlaps .*{other.id}"):
        edit(**{one.id: {"at": at, "yaw": other.yaw}})


@pytest.mark.parametrize(("at", "says"), [((300, 450), "from the nearest street"), (None, "stands on a street")])
def test_a_building_must_stand_beside_a_street(at, says):
    with pytest.raises(BuildError, match=rf"buildings\.shed: .*{says}"):
        edit(shed={"at": at or village("plain").footing.at[::2]})


@pytest.mark.parametrize("given", [{"sign": "Lost"}, {"at": (300, 320)}])
def test_an_id_that_is_gone_is_an_error_that_offers_the_nearest(given):
    real = outlying()[0].id
    with pytest.raises(
        InputError, match=rf"buildings\.{real}9: there is no such building\. The nearest ids are {real}"
    ):
        edit(**{f"{real}9": given})


def test_each_edit_goes_to_its_own_village_alone():
    sites = [Site(name, "village", (x, 0), "", 0, 99, 9) for name, x in (("port", 0), ("port_east", 500), ("far", 900))]
    port, east, far = with_edits(sites, {"port_east_e1n2": Edit(removed=True), "mill": Edit(at=(40, 0))})
    assert (list(port.options["edits"]), list(east.options["edits"]), far) == (["mill"], ["port_east_e1n2"], sites[2])
    with pytest.raises(InputError, match=r"buildings\.mill: .* has none"):
        with_edits([], {"mill": Edit(at=(40, 0))})
