import numpy as np
import pytest
import shapely

from pipeline import BuildError, InputError, to_dataset
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.places.street.heading import lowest_profile
from tests.stages.places.street.towns import flat, hill, site_on, terrain_of

ENDS = ("start=[300,50]", "town.at=[300,250]")


def test_the_street_is_169_m_in_equal_pieces_and_runs_on_from_the_start():
    site = site_on(flat(), *ENDS)
    street = site.street
    assert street[0].tolist() == [300, 250]
    assert street[-1] == pytest.approx([300, 419])
    assert np.linalg.norm(np.diff(street, axis=0), axis=1) == pytest.approx(169 / 43)


def test_no_buildings_give_no_street():
    site = site_on(flat(), *ENDS, "town.buildings=[]")
    assert site.street.tolist() == [[300, 250]]
    assert site.street_heading is None
    assert site.keep_out == ()


def test_no_edit_to_a_building_changes_the_site():
    edits = ("town.buildings=[{form:hall,sign:Inn}]", "town.forms.hall.deep=14", "town.name=Elsewhere")
    assert to_dataset(site_on(flat(), *ENDS, *edits)).identical(to_dataset(site_on(flat(), *ENDS)))


def test_the_street_follows_a_valley_and_not_the_line_from_the_start():
    valley = terrain_of(lambda x, z: 0.5 * np.maximum(np.abs(z - 250) - 25, 0))
    assert abs(site_on(valley, *ENDS).street_heading[0]) > 0.99


@pytest.mark.parametrize("beyond", [-5.0, np.nan])
def test_the_street_turns_away_from_the_sea_and_from_voids(beyond):
    terrain = terrain_of(lambda x, z: np.where(z < 300, 10.0, beyond), sea_level=0.0)
    assert (ground_at(terrain, *site_on(terrain, *ENDS).street.T) == 10).all()


def test_the_street_keeps_out_of_the_routes_keep_out_areas():
    street = site_on(flat(), *ENDS, "route.keep_out=[{center:[300,380],radius:50}]").street
    assert np.linalg.norm(street - [300, 380], axis=1).min() > 50


def test_the_city_ground_is_kept_from_the_street_and_the_routers_and_the_city_must_fit():
    site = site_on(flat(), *ENDS, "city.at=[300,400]", "city.size=60")
    city = site.keep_out[0]
    assert city.center == (300, 400)
    assert min(city.size) > 180
    assert not shapely.intersects_xy(city.shape, site.street).any()
    with pytest.raises(BuildError, match=r"city\.at=\[300,400\].*off the map"):
        site_on(flat(), *ENDS, "city.at=[300,400]", "city.size=600")


@pytest.mark.parametrize("key", ["start", "town.at"])
@pytest.mark.parametrize(
    ("point", "why"),
    [("[700,10]", "off the map"), ("[-1,10]", "off the map"), ("[20,300]", "sea"), ("[580,300]", "void")],
)
def test_a_point_that_is_not_on_dry_ground_is_refused_by_its_key(key, point, why):
    terrain = terrain_of(lambda x, z: np.select([x < 50, x > 550], [-3.0, np.nan], 10.0), sea_level=0.0)
    with pytest.raises(InputError, match=f"^{key}=.*{why}"):
        site_on(terrain, *ENDS, f"{key}={point}")


def test_a_town_on_the_start_is_refused():
    with pytest.raises(InputError, match=r"Move start or town\.at"):
        site_on(flat(), "start=[300,250]", "town.at=[300,250]")


def test_an_island_site_is_refused_on_any_other_terrain():
    with pytest.raises(InputError, match="town=auto"):
        site_on(flat(), "town=B")


@pytest.mark.parametrize("overrides", [(), ("start=[10,10]", "town.at=[50,50]")])
def test_a_map_too_small_for_the_street_names_its_length(overrides):
    with pytest.raises(BuildError, match=r"street\.length"):
        site_on(flat(side=100), *overrides)


def test_auto_takes_the_plain_and_keeps_off_the_edge():
    terrain = terrain_of(hill)
    street = site_on(terrain).street
    assert (ground_at(terrain, *street.T) == 10).all()
    assert ((street > 20) & (street < 580)).all()


def test_typing_the_site_that_auto_chose_gives_the_same_street():
    auto = site_on(terrain_of(hill))
    x, z = auto.street[0]
    assert to_dataset(site_on(terrain_of(hill), f"town.at=[{x:g},{z:g}]")).equals(to_dataset(auto))


@pytest.mark.parametrize("barrier", ["sea", "void", "cliff"])
def test_auto_leaves_better_ground_that_cannot_be_reached(barrier):
    def height(x, z):
        near = 150 + 0.08 * (330 - x)
        between = {"sea": -5.0, "void": np.nan, "cliff": 8.0}[barrier]
        return np.select([x < 330, x < 345], [near, between], 8.0)

    street = site_on(terrain_of(height, sea_level=0.0), "start=[60,60]").street
    assert street[:, 0].max() < 330


def test_the_lowest_profile_ramps_over_a_bump():
    heights = lowest_profile(np.array([0.0, 0, 0, 2, 0, 0, 0]), np.arange(7) * 2.0, 0.4)
    assert heights == pytest.approx([0, 0.4, 1.2, 2, 1.2, 0.4, 0])


def test_auto_keeps_off_the_edge_even_where_that_is_the_only_level_ground():
    dome = terrain_of(lambda x, z: 60 * np.exp(-6 * ((x - 128) ** 2 + (z - 128) ** 2) / 128**2), side=256)
    at = site_on(dome).street[0]
    assert ((at >= 32) & (at <= 224)).all()


def test_the_street_is_not_laid_where_it_would_pass_the_height_limit():
    def gullied(x, z):
        """A valley along z, which a gully 14 m deep crosses south of the town."""
        return 10 + 0.3 * np.maximum(np.abs(x - 300) - 20, 0) - 14.0 * (np.abs(z - 405) < 4)

    terrain, ends = terrain_of(gullied), ("start=[300,150]", "town.at=[300,250]")
    assert site_on(terrain, *ends, "route.max_height=30").street[-1, 1] > 410
    assert site_on(terrain, *ends).street[-1, 1] < 403


def test_the_street_turns_so_that_no_bank_stands_just_behind_it():
    def banked(x, z):
        """The best plots lie along z, but a bank closes that line from behind."""
        return 10 + 0.3 * np.maximum(np.abs(x - 300) - 20, 0) + 2.0 * ((np.abs(z - 245) < 2) & (np.abs(x - 300) < 4))

    terrain = terrain_of(banked, cell=1.0)
    heading = np.array(site_on(terrain, *ENDS).street_heading)
    behind = [300, 250] - np.arange(8.0)[:, None] * heading
    assert ground_at(terrain, *behind.T).max() < 10.5


@pytest.mark.parametrize(
    "taken", [("route.keep_out=[{center:[120,120],radius:40}]",), ("city.at=[120,120]", "city.size=20")]
)
def test_the_default_start_leaves_a_summit_that_is_kept_out_or_under_the_city(taken):
    assert np.hypot(*np.subtract(site_on(terrain_of(hill)).start, 120)) < 10
    assert np.hypot(*np.subtract(site_on(terrain_of(hill), *taken).start, 120)) > 60
