import numpy as np
import pytest

from tests.stages.terrain.read.samples import hill, load, points, refusal, save_text

GROUND = hill(12, 14)
CLEAR = {
    "x,y,band_data,spatial_ref": "{e},{n},{h},0",
    "band,y,x,spatial_ref,band_data": "1,{n},{e},0,{h}",
    "N,E,Z": "{n},{e},{h}",
    "P,N,E,Z,D": "{i},{n},{e},{h},ground",
    "n,x,y,z": "{i},{e},{n},{h}",
    "OID_,pointid,grid_code,POINT_X,POINT_Y": "{i},{i},{h},{e},{n}",
    "fid;VALUE;xcoord;ycoord": "{i};{h};{e};{n}",
    "Hochwert,Rechtswert,Höhe": "{n},{e},{h}",
    "name,kind,x,y,date,elevation,by,class": 'p{i},"spot, surveyed",{e},{n},2020-01-02,{h},AB,2',
    "x,y,z,remark": '{e},{n},{h},"one line\nand, 2, more"',
    "x,y,z,r,g,b,nx,ny,nz,intensity": "{e},{n},{h},1,2,3,0,0,1,9",
    ",y,x,h": "{i},{n},{e},{h}",
    "y x h": "{i} {n} {e} {h}",
    "# y x z": "{n} {e} {h}",
    "//Y,X,Z": "{n},{e},{h}",
    "y,x,z\n---,---,---": "{n},{e},{h}",
    "V1,V2,V3": "{e},{n},{h}",
    "x,z,height": "{e},{row}0,{h}",
    "east\tnorth\tz": "{e:,}\t{n:,}\t{h}",
}


def saved(folder, header, line):
    return save_text(folder / "a.csv", points(header, line, GROUND))


@pytest.mark.parametrize("header", CLEAR)
def test_named_columns_are_taken_by_name(tmp_path, header):
    terrain = load(saved(tmp_path, header, CLEAR[header]))
    assert np.array_equal(terrain.height, GROUND)
    assert terrain.cell == 10


def test_rows_and_columns_run_south_and_east_and_give_no_scale(tmp_path):
    path = saved(tmp_path, "row,col,height", "{row},{col},{h}")
    assert np.array_equal(load(path, cell=5).height, GROUND)
    assert "terrain.cell" in refusal(path)


@pytest.mark.parametrize("layer", ["Hoehe", "hoehe", 3])
def test_columns_that_could_each_be_the_heights_are_listed(tmp_path, layer):
    path = saved(tmp_path, "X,Y,Hoehe,Klasse", "{e},{n},{h},2")
    assert "(Hoehe, Klasse). Name the heights with terrain.layer" in refusal(path)
    assert np.array_equal(load(path, layer=layer).height, GROUND)
    assert "Did you mean Hoehe?" in refusal(path, layer="Hohe")


@pytest.mark.parametrize(
    ("header", "line", "keys"),
    [
        ("Breite,Laenge,Hoehe", "{n},{e},{h}", {"axes": ("Laenge", "Breite")}),
        ("", "{i},{e},{n},{h}", {"axes": (2, 3), "layer": 4}),
        ("", "{h},{e},{n}", {"axes": (2, 3)}),
    ],
)
def test_coordinates_that_are_not_named_as_such_are_not_guessed(tmp_path, header, line, keys):
    path = saved(tmp_path, header, line)
    assert "terrain.axes" in refusal(path, cell=10)
    assert np.array_equal(load(path, **keys).height, GROUND)


def test_coordinates_in_feet_are_converted(tmp_path):
    terrain = load(saved(tmp_path, "x_ft,y_ft,z_m", "{e},{n},{h}"))
    assert terrain.cell == pytest.approx(3.048)
    assert np.array_equal(terrain.height, GROUND)


def test_a_word_among_the_heights_is_named_and_one_among_the_rest_is_not(tmp_path):
    text = points("x,y,z,class", "{e},{n},{h},2", GROUND)
    assert np.array_equal(load(save_text(tmp_path / "a.csv", text.replace(",2\n", ",tree\n", 1))).height, GROUND)
    assert "line 2 has 'deep'" in refusal(save_text(tmp_path / "a.csv", text.replace(f"{GROUND[0, 0]}", "deep", 1)))
