from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy.spatial import KDTree

from pipeline import InputError
from pipeline.stages.geometry.footprints import PLACE, Footprint, outermost
from pipeline.stages.scatter.forms import FORMS, variants_of
from pipeline.stages.scatter.plant import plant
from tests.stages.art.models import write_pyramid
from tests.stages.scatter.meadows import Planted, ground_of

PINES = {"form": "pine", "spacing": 5.0}
ROAD = Footprint("road", np.array([[0.0, 100.0], [150.0, 140.0], [300.0, 90.0]]), 6.0)
YARD = Footprint(PLACE, np.array([[40.0, 200.0], [100.0, 200.0], [100.0, 260.0], [40.0, 260.0]]))


def test_plants_stand_on_the_ground_and_off_roads_and_places():
    planted = Planted(ground_of(lambda x, z: 5 + 0.1 * x - 0.2 * z), (ROAD, YARD), pines=PINES)
    x, y, z = planted.all.at.T
    assert y == pytest.approx(5 + 0.1 * x - 0.2 * z, abs=1e-4)
    points, half = shapely.points(planted.plan), planted.species["pines"].trunk[0] * planted.all.scale / 2**0.5
    past_edge = np.minimum(shapely.distance(points, ROAD.core) - 3, shapely.distance(points, YARD.core))
    assert 0.7 + 0.4 < (past_edge - half).min() < 4  # a walker on the verge touches no trunk
    assert planted.all.solid[past_edge < 39].all()
    assert not planted.all.solid[past_edge > 41].any()
    assert np.ptp(planted.all.yaw) > 6
    assert (planted.all.scale.min(), planted.all.scale.max()) == pytest.approx((0.7, 1.3), abs=0.01)


def test_only_what_lies_wholly_inside_a_place_is_left_out_of_a_tiles_footprints():
    inside, over_edge = (Footprint("lane", np.array([[50.0, z], [90.0, z]]), 4.0) for z in (203.0, 201.0))
    assert outermost([ROAD, inside, YARD, over_edge]) == [ROAD, YARD, over_edge]


@pytest.mark.parametrize(
    ("keys", "span"),
    [
        ({}, (50, 300)),
        ({"height": (10, 30)}, (100, 173.2)),  # height is x² / 1000
        ({"slope": (np.degrees(np.arctan(0.2)), np.degrees(np.arctan(0.4)))}, (100, 200)),
        ({"water": (20, 70)}, (70, 120)),
        ({"water": (100, None)}, (150, 300)),
    ],
)
def test_a_layer_fills_the_band_that_suits_it_and_stays_out_of_the_sea(keys, span):
    x = Planted(ground_of(lambda x, z: x**2 / 1000, sea_level=2.5), pines=PINES | keys).plan[:, 0]
    assert (x.min(), x.max()) == pytest.approx(span, abs=2.6)
    assert len(x) == pytest.approx(0.65 * 300 * np.ptp(span) / 25, rel=0.1)


def test_nothing_stands_in_a_void_on_paving_or_on_a_rock_face():
    ground = ground_of(lambda x, z: np.where(x < 60, np.nan, 2 * np.clip(x - 200, 0, 20)))
    along = ground.coordinates()["x"] + np.zeros(ground.shape)
    ground = ground.replaced(paved=(along >= 100) & (along <= 120), moved=np.float32(along > 190))
    x = Planted(ground, pines=PINES).plan[:, 0]
    assert np.histogram(x, [0, 60, 99, 121, 200, 220, 300])[0].astype(bool).tolist() == [0, 1, 0, 1, 0, 1]


def test_layers_keep_out_of_each_other_and_tiles_have_no_seams():
    layers = {"pines": PINES | {"clumps": 80.0}, "oaks": {"form": "broadleaf"}, "rocks": {"form": "rock"}}
    planted = Planted(
        ground_of(lambda x, z: 9 * np.sin(x / 20) * np.sin(z / 30), 600, 4.0, sea_level=-4), (ROAD,), **layers
    )
    assert len(planted.tiles) == 4
    ground = ground_of(lambda x, z: 9 * np.sin(x / 20) * np.sin(z / 30), 600, 4.0, sea_level=-4)
    at_once = plant(replace(planted.patches[0, 0], box=np.array([0.0, 0, 600, 600]), ground=ground), 1.5, 40)
    rows = [{*map(tuple, np.c_[each.at.round(6), each.yaw, each.scale, each.layer])} for each in (at_once, planted.all)]
    assert rows[0] == rows[1]
    feet = np.array([planted.species[name].foot for name in layers])[planted.all.layer] * planted.all.scale
    first, second = KDTree(planted.plan).query_pairs(8, output_type="ndarray").T
    apart = np.hypot(*(planted.plan[first] - planted.plan[second]).T)
    mixed = planted.all.layer[first] != planted.all.layer[second]
    assert mixed.sum() > 1000
    assert (apart >= feet[first] + feet[second] - 1e-2)[mixed].all()


@pytest.mark.parametrize("cover", [0.25, 0.7])
def test_groves_take_their_share_and_leave_clearings(cover):
    planted = Planted(ground_of(side=500, cell=10.0), pines=PINES | {"clumps": 50.0, "cover": cover})
    assert len(planted.all) / (0.65 * 500**2 / 25) == pytest.approx(cover, abs=0.07)
    assert KDTree(planted.plan).query(np.random.default_rng(0).uniform(0, 500, (3000, 2)))[0].max() > 12


@pytest.mark.parametrize(("kind", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_a_mask_is_north_up_and_its_greys_thin_a_layer(tmp_path, kind, white):
    Image.fromarray((np.array([[1, 0], [0.5, 0]]) * white).astype(kind)).save(tmp_path / "mask.tif")
    x, z = Planted(ground_of(side=600, cell=10.0), pines=PINES | {"mask": str(tmp_path / "mask.tif")}).plan.T
    assert np.histogram2d(z, x, [[0, 300, 600]] * 2)[0].ravel() / 2340 == pytest.approx([1, 0, 0.5, 0], abs=0.05)
    assert x.max() < 300


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"form": None}, r"scatter\.pines\.form is needed"),
        ({"slope": (30, 10)}, r"scatter\.pines\.slope: expected \[least, most\]"),
        ({"mask": "absent.png"}, r"scatter\.pines\.mask: .*absent\.png"),
        ({"scene": "absent.glb"}, r"scatter\.pines\.scene: .*absent\.glb"),
        ({"scene": "https://example.invalid/a.glb"}, "is an address"),
        ({"spacing": 0.5}, r"planting\.max_instances.*scatter\.pines\.spacing"),
    ],
)
def test_a_bad_layer_is_refused_by_its_key(keys, message):
    with pytest.raises(InputError, match=message):
        Planted(ground_of(side=1000, cell=50.0), pines=PINES | keys)


def test_a_mask_of_other_proportions_is_refused_and_a_layer_with_no_room_is_noted(tmp_path):
    Image.new("L", (40, 20)).save(tmp_path / "mask.png")
    with pytest.raises(InputError, match="40 x 20 pixels"):
        Planted(ground_of(), pines=PINES | {"mask": str(tmp_path / "mask.png")})
    assert "scatter.pines has no instances" in Planted(ground_of(), pines=PINES | {"height": (50, 60)}).all.notes[0]


@pytest.mark.parametrize("form", FORMS)
def test_built_in_forms_are_small_face_outward_and_reach_into_the_ground(form):
    kind = Planted(ground_of(side=20), it={"form": form, "tall": 3.0}).species["it"]
    assert len({mesh.positions.tobytes() for mesh in variants_of(form, 3.0)}) == 3
    for mesh, most in [*((each.plain, 130) for each in kind.variants), *zip(kind.far, (23, 8), strict=True)]:
        assert len(mesh.triangles) <= most
        assert mesh.positions[:, 1].max() == pytest.approx(3.0)
        assert mesh.positions[:, 1].min() < -0.15
        assert np.linalg.det(mesh.positions[mesh.triangles]).sum() > 0  # six times its volume


def test_models_are_variants_scaled_to_the_height_given_and_keep_their_colours(tmp_path):
    paths = [str(write_pyramid(tmp_path / str(n), colours=((200, 20, 20),) * 2, scale=n)) for n in (0.01, 70)]
    planted = Planted(ground_of(), it={"scene": paths, "tall": 4.0, "spacing": 10.0})
    kind = planted.species["it"]
    assert [each.meshes[0].positions[:, 1].max() for each in kind.variants] == pytest.approx([4, 4])
    assert (planted.all.variant == 1).mean() == pytest.approx(0.5, abs=0.08)
    assert kind.colour == pytest.approx((200, 20, 20), abs=2)
    assert len(kind.textures) == 1
    assert "own height" in Planted(ground_of(side=20), it={"scene": paths[0]}).species["it"].notes[0]
