import io

import numpy as np
import pytest
from PIL import Image

from pipeline.stages.places.survey.command import survey
from pipeline.stages.places.survey.files import SITE, survey_files
from pipeline.stages.places.survey.slopes import slopes_at
from pipeline.stages.places.survey.stage import site_survey
from pipeline.stages.roads.way.land import Land
from tests.stages.places.street.towns import ends_on, flat, hill, run, site_on, terrain_of


def survey_of(terrain, *overrides):
    return run(site_survey, overrides, *ends_on(terrain, overrides))


def test_a_slope_is_that_of_the_triangle_under_the_point():
    terrain = terrain_of(lambda x, z: 2.0 * ((x == 2) & (z == 2)), side=2)
    slopes = slopes_at(Land(terrain), np.array([[0.5, 0.5], [1.5, 1.5]]))
    assert slopes == pytest.approx([0, np.degrees(np.arctan(np.sqrt(2)))])


def test_each_face_of_a_lopsided_cone_has_its_own_slope():
    def cone(x, z):
        return np.maximum(100 - np.hypot(x - 300, z - 300) * np.where(x > 300, 0.5, 1.2), 0)

    faces = {face.name: face for face in survey_of(terrain_of(cone)).faces}
    assert [faces[name].mean for name in "EW"] == pytest.approx([26.6, 50.2], abs=1)
    assert [faces[name].walkable for name in "EW"] == pytest.approx([1, 0], abs=0.02)
    assert faces["E"].fall == pytest.approx(95, abs=2)


def test_the_walkable_share_counts_dry_ground_by_the_characters_limit():
    terrain = terrain_of(lambda x, z: np.select([x < 200, x < 500], [-1.0, 10.0], x - 490), sea_level=0.0)
    assert survey_of(terrain).shares.walkable == pytest.approx(0.75, abs=0.01)
    assert survey_of(terrain, "character.slope_limit=50").shares.walkable == pytest.approx(1, abs=0.01)


def test_the_first_site_is_the_one_that_auto_takes_and_the_picture_shows_each():
    terrain = terrain_of(hill)
    surveyed = survey_of(terrain)
    sites = surveyed.sites
    assert [site.letter for site in sites] == list("ABCDEF")
    assert list(sites[0].at) == site_on(terrain).street[0].tolist()
    picture = np.asarray(Image.open(io.BytesIO(survey_files(terrain, surveyed)["survey.png"])))
    for site in sites:
        col, row = np.rint(np.array(site.at) * 1.5 + [72, 52]).astype(int)
        assert (picture[row - 8 : row + 8, col - 8 : col + 8] == SITE).all(axis=-1).mean() > 0.3


def test_a_small_flat_map_has_a_survey_with_no_faces_and_no_sites():
    terrain = flat(side=60)
    assert b"None has room" in survey_files(terrain, survey_of(terrain))["survey.txt"]


def test_the_command_surveys_a_file(tmp_path, capsys):
    np.save(tmp_path / "a hill.npy", terrain_of(hill).height)
    assert (
        survey([str(tmp_path / "a hill.npy"), "terrain.cell=2", f"out={tmp_path}/out", f"cache={tmp_path}/cache"]) == 0
    )
    assert "'town.at=[" in capsys.readouterr().out
    assert (tmp_path / "out" / "survey.png").exists()
