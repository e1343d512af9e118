import numpy as np

from pipeline.stages.export.rows import rows_as_text


def test_rows_read_as_python_formats_them():
    rows = np.random.default_rng(0).normal(size=(500, 3)) * np.geomspace(1, 1e7, 500)[:, None] + [0, 0.5, 0]
    rows[:, 0] = np.trunc(rows[:, 0]) + 0.0
    template = "é,%.0f;[%.6f,%.4f]\n"
    assert rows_as_text(template, rows).decode() == "".join(template % tuple(row) for row in rows)


def test_small_numbers_keep_their_zeros_and_zero_has_no_sign():
    assert rows_as_text("%.3f %.3f %.3f %.0f", np.array([[0.004, -0.0001, -0.05, 10]])) == b"0.004 0.000 -0.050 10"
    assert rows_as_text("%.3f", np.empty((0, 1))) == b""
