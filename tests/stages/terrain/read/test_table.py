import string

import numpy as np
import pandas as pd
import pytest

from pipeline.stages.terrain.read import raster
from pipeline.stages.terrain.read.table import lines
from tests.stages.terrain.read.samples import hill, load, refusal, same, table

GROUND = hill(9, 7)
PLAIN = table(GROUND)
NAMES = ",".join(f"V{col}" for col in range(1, 8)) + "\n"
EUROPEAN = table(GROUND, ";").replace(".", ",")
FRAME = pd.DataFrame(GROUND)


def each_line(text, change):
    return "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines(), 1))


SAVED = {
    "header": NAMES + PLAIN,
    "title and header": "Survey of 2020, north field\n\n" + NAMES + PLAIN,
    "size": "{},{}\n".format(*GROUND.shape) + PLAIN,
    "padded title": "Heights,,,,,,\n,,,,,,\n" + PLAIN,
    "comments": "# 1,2,3\n" + each_line(PLAIN, lambda number, line: line + "\n# checked" * (number == 3)),
    "units": NAMES + "-,-,-,-,-,-,-\n" + PLAIN,
    "remarks": PLAIN.replace("\n", ",checked\n"),
    "footnote": PLAIN + "\nSource: a survey, 2020\n",
    "BOM and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "empty last rows": PLAIN + ",,,,,,\n\n  \n",
    "no last newline": PLAIN.rstrip(),
    "trailing commas": PLAIN.replace("\n", ",\n"),
    "empty first column": each_line(PLAIN, lambda number, line: "," + line),
    "decimal commas": EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "three decimal commas": table(GROUND, ";", "{:.3f}").replace(".", ","),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "quoted decimal commas": table(GROUND, ";", '"{:g}"').replace(".", ",").replace(";", ","),
    "quoted": table(GROUND, ",", '"{:g}"'),
    "aligned": table(GROUND, "", "{:9.2f}"),
    "comma and space": table(GROUND, ", "),
    "savetxt": table(GROUND, " ", "{:.18e}"),
    "pandas": FRAME.to_csv(),
    "pandas without index": FRAME.to_csv(index=False),
    "pandas without header": FRAME.to_csv(header=False),
    "R write.csv": '"",' + NAMES + each_line(PLAIN, lambda number, line: f'"{number}",{line}'),
    "R write.table": (NAMES + each_line(PLAIN, lambda number, line: f'"{number}",{line}')).replace(",", " "),
    "named rows": "row," + NAMES + each_line(PLAIN, lambda number, line: f"r{number},{line}"),
    "coordinates round the edge": "y/x,0,5,10,15,20,25,30\n"
    + each_line(PLAIN, lambda number, line: f"{number * 5},{line}"),
}


def read(folder, text, **keys):
    (folder / "a.csv").write_bytes(text.encode())
    return load(folder / "a.csv", **{"cell": 5} | keys)


def refused(folder, text, **keys):
    (folder / "a.csv").write_bytes(text.encode())
    return refusal(folder / "a.csv", cell=5, **keys)


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert np.array_equal(read(tmp_path, SAVED[name]).height, GROUND)


@pytest.mark.parametrize("corner", ["y", "northing", ""])
def test_a_pivoted_table_is_placed_by_the_coordinates_round_it(tmp_path, corner):
    frame = pd.DataFrame(GROUND[::-1], 5_812_000 + 2 * np.arange(9), 372_000 + 2 * np.arange(7))
    terrain = read(tmp_path, frame.to_csv(index_label=corner), cell=None)
    assert np.array_equal(terrain.height, GROUND)
    assert terrain.cell == 2


@pytest.mark.parametrize("title", ["# Units: feet", "Heights in feet, 2020", NAMES + "ft," * 7])
def test_a_unit_above_the_table_is_obeyed(tmp_path, title):
    assert np.allclose(read(tmp_path, f"{title}\n{PLAIN}").height, GROUND * 0.3048)


def test_a_spreadsheets_letters_are_not_taken_for_axes(tmp_path):
    assert np.array_equal(
        read(tmp_path, ",".join(string.ascii_uppercase) + "\n" + table(hill(9, 26))).height, hill(9, 26)
    )


def test_a_table_past_the_limit_is_refused_before_its_end_is_reached(tmp_path, monkeypatch):
    monkeypatch.setattr(raster, "LIMIT", 20)
    monkeypatch.setattr(lines, "BLOCK", 1000)
    assert read(tmp_path, "Title\n" + table(hill(20, 20))).height.shape == (20, 20)
    assert "past the limit of 20 x 20" in refused(tmp_path, table(hill(100, 20)) + "\0")


def test_a_title_in_another_code_page_does_no_harm(tmp_path):
    (tmp_path / "a.csv").write_bytes(("Höhen\n" + PLAIN).encode("cp1252"))
    assert np.array_equal(load(tmp_path / "a.csv", cell=5).height, GROUND)


def test_utf_16_is_refused_with_the_cure(tmp_path):
    (tmp_path / "a.csv").write_bytes(PLAIN.encode("utf-16"))
    assert "UTF-8" in refusal(tmp_path / "a.csv", cell=5)


def test_a_ramp_that_starts_0_1_2_keeps_its_first_row_and_column(tmp_path):
    ramp = np.add.outer(np.arange(6.0), np.arange(8.0))
    assert np.array_equal(read(tmp_path, table(ramp)).height, ramp)


@pytest.mark.parametrize("void", ["", "NA", "#N/A", "#DIV/0!", "nan", "-9999"])
@pytest.mark.parametrize("corner", [False, True])
def test_a_missing_value_is_a_void(tmp_path, void, corner):
    values = GROUND.copy()
    values[(0, 0) if corner else (7, 5)] = np.nan
    found = read(tmp_path, table(values).replace("nan", void), fill=0).height
    assert np.array_equal(found, values, equal_nan=True)


def test_thousands_are_understood_where_the_table_shows_which_mark_is_which(tmp_path):
    high = GROUND + 850
    english = table(high, ",", '"{:,.2f}"')
    german = table(high, ";", "{:_.2f}").replace(".", ",").replace("_", ".")
    for text in (english, german):
        assert np.array_equal(read(tmp_path, text).height, high)


def test_a_mark_that_could_be_either_is_not_guessed(tmp_path):
    high = np.round(GROUND + 1000)
    text = table(high, "\t", "{:,.0f}")
    assert "line 1, 1,10" in refused(tmp_path, text)
    assert np.array_equal(read(tmp_path, text, decimal="point").height, high)
    assert np.allclose(read(tmp_path, text, decimal="comma", height_unit="m").height, high / 1000)


@pytest.mark.parametrize("line", [1, 5, 9])
@pytest.mark.parametrize(
    "change", [lambda text: text + ",1", lambda text: text.rpartition(",")[0], lambda text: "l" + text[1:]]
)
def test_a_bad_row_is_named_and_never_skipped(tmp_path, line, change):
    assert f"line {line} has" in refused(
        tmp_path, each_line(PLAIN, lambda at, text: change(text) if at == line else text)
    )


@pytest.mark.parametrize("header", ["", "x,y,z\n", "Easting (m),Northing (m),Elevation (m)\n"])
def test_a_list_of_points_in_any_order_fills_its_grid(tmp_path, header):
    row, col = np.mgrid[:9, :7]
    points = np.column_stack([500_000 + col.ravel() * 2, 5_000_000 - row.ravel() * 2, GROUND.ravel()])
    terrain = read(tmp_path, header + table(np.random.default_rng(0).permutation(points), ",", "{:.2f}"), cell=None)
    assert np.array_equal(terrain.height, GROUND)
    assert terrain.cell == 2


@pytest.mark.parametrize(("header", "end"), [("x,y", ""), ("x,y,z", ",")])
def test_points_without_heights_are_not_taken_for_a_narrow_grid(tmp_path, header, end):
    rows = "".join(f"{x},{y}{end}\n" for x in range(5) for y in range(5))
    assert "no height" in refused(tmp_path, f"{header}\n{rows}")


def test_scattered_points_are_refused(tmp_path):
    assert "regular grid" in refused(tmp_path, table(np.random.default_rng(0).random((200, 3)) * 100))


@pytest.mark.parametrize("delimiter", [",", " ", "\t", "|", ", "])
@pytest.mark.parametrize("header", [(), ("x", "y", "height"), ("northing", "easting", "z")])
def test_a_plain_list_of_points_is_read_as_it_is_with_a_comment_among_them(tmp_path, delimiter, header):
    rows = [(col * 2, row * 2, height) for (row, col), height in np.ndenumerate(hill())]
    lines = [delimiter.join(map(str, row)) + "\n" for row in [header, *rows] if row]
    (tmp_path / "plain.xyz").write_text("".join(lines))
    (tmp_path / "noted.xyz").write_text("".join([*lines[:9], "# checked\n", *lines[9:]]))
    assert same(load(tmp_path / "plain.xyz"), load(tmp_path / "noted.xyz"))
