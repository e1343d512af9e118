import numpy as np
import pytest
import rasterio
import zarr

from pipeline.stages.terrain.read.names import unit_of
from pipeline.stages.terrain.read.units import is_stated, metres_in
from tests.stages.terrain.read.samples import (
    HILL,
    heights,
    mosaic,
    points,
    refusal,
    save_dataset,
    save_raster,
    save_text,
)

SPELLINGS = {
    1: ["m", "Meter", "metres", "METERS", "m a.s.l.", "meters above sea level", "m (NAVD88)", "in metres"],
    0.3048: ["ft", "ft.", "feet", "Foot", "international feet", "foot_international"],
    1200 / 3937: ["ft(US)", "US survey foot", "us-ft", "Foot_US", "ftUS", "US_survey_feet", "survey feet"],
    0.1: ["dm", "decimeters"],
    0.01: ["cm", "centimetres"],
    1000: ["km"],
    0.0254: ["in", "inches"],
    1.8288: ["fathoms"],
}


@pytest.mark.parametrize(("name", "metres"), [(name, metres) for metres, names in SPELLINGS.items() for name in names])
def test_a_unit_is_known_however_it_is_spelled(name, metres):
    assert metres_in(name) == pytest.approx(metres, rel=1e-9)


@pytest.mark.parametrize("name", ["rods", "m/s", "m2 s-2", "0.1 m", "degrees", "K", "m below sea level"])
def test_other_units_are_not_taken_for_one_that_is_known(name):
    assert is_stated(name)
    assert metres_in(name) is None


@pytest.mark.parametrize("name", ["dem_50cm", "dem_50_cm", "band_data", "Z (NAVD88)", "elevation_mean", "in"])
def test_not_every_ending_of_a_name_is_a_unit(name):
    assert unit_of(name) is None


def tagged(folder, unit):
    with rasterio.open(save_raster(folder / "a.tif", HILL), "r+") as file:
        file.update_tags(1, UNITS=unit)
    return folder / "a.tif"


def arcinfo(folder, unit):
    save_raster(folder / "a.asc", HILL, "AAIGrid")
    save_text(
        folder / "a.prj", f"Projection UTM\nZone 33\nDatum WGS84\nZunits {unit.upper()}\nUnits METERS\nParameters\n"
    )
    return folder / "a.asc"


def banded(folder, unit):
    return save_raster(folder / "a.tif", HILL, settings={"units": [unit]})


def netcdf(folder, unit):
    return save_dataset(folder / "a.nc", attrs={"units": unit})


def archive(folder, unit):
    np.savez(folder / "a.npz", h=HILL, cell=10, units=unit)
    return folder / "a.npz"


def bare_zarr(folder, unit):
    zarr.create_array(folder / "a.zarr", data=HILL, attributes={"units": unit})
    return folder / "a.zarr"


STATED = {
    "band": banded,
    "tag": tagged,
    "ArcInfo header": arcinfo,
    "netCDF": netcdf,
    "tile": lambda folder, unit: mosaic(folder / "a.vrt", [banded(folder, unit).name]),
    "npz": archive,
    "zarr array": bare_zarr,
    "zarr dataset": lambda folder, unit: save_dataset(folder / "a.zarr", attrs={"units": unit}),
    "variable's name": lambda folder, unit: save_dataset(folder / "a.zarr", name=f"elevation_{unit}"),
    "heading": lambda folder, unit: save_text(folder / "a.csv", points(f"x,y,Z [{unit}]", "{e},{n},{h}")),
    "spaced heading": lambda folder, unit: save_text(folder / "a.xyz", points(f"x y z ({unit})", "{e} {n} {h}")),
    "heading's ending": lambda folder, unit: save_text(folder / "a.csv", points(f"x,y,elev_{unit}", "{e},{n},{h}")),
    "row of units": lambda folder, unit: save_text(folder / "a.csv", points(f"x,y,z\nm,m,{unit}", "{e},{n},{h}")),
    "comment": lambda folder, unit: save_text(folder / "a.csv", points(f"# z units: {unit}\nx,y,z", "{e},{n},{h}")),
}


@pytest.mark.parametrize("where", STATED)
def test_a_stated_unit_is_obeyed_wherever_it_is_stated(tmp_path, where):
    assert np.allclose(heights(STATED[where](tmp_path, "feet"), cell=10), HILL * 0.3048)


@pytest.mark.parametrize("where", STATED)
def test_a_unit_that_is_not_understood_is_refused_until_the_key_gives_it(tmp_path, where):
    path = STATED[where](tmp_path, "cubits")
    assert "terrain.height_unit" in refusal(path, cell=10)
    assert np.allclose(heights(path, cell=10, height_unit=0.45), HILL * 0.45)


def test_statements_that_disagree_are_refused(tmp_path):
    path = save_dataset(tmp_path / "a.zarr", name="elevation_ft", attrs={"units": "m"})
    assert "both m and ft" in refusal(path)


def test_depths_are_turned_into_heights_where_the_file_says_which_way_they_run(tmp_path):
    assert np.array_equal(heights(save_raster(tmp_path / "a.tif", HILL, crs="EPSG:32633+5715")), -HILL)
    for name in ("a.zarr", "a.nc"):
        assert np.array_equal(heights(save_dataset(tmp_path / name, attrs={"positive": "down"})), -HILL)


def test_what_is_only_named_a_depth_is_refused_until_the_key_gives_its_sign(tmp_path):
    path = save_text(tmp_path / "a.csv", points("x,y,depth_m", "{e},{n},{h}"))
    assert "terrain.positive" in refusal(path)
    assert np.array_equal(heights(path, positive="down"), -HILL)
    assert np.array_equal(heights(path, positive="up"), HILL)


def test_an_empty_header_is_not_taken_to_mean_metres(tmp_path):
    arcinfo(tmp_path, "feet").with_suffix(".prj").write_text("")
    assert "a.prj beside it is empty" in refusal(tmp_path / "a.asc")
