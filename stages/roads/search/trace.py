"""From the search's steps to a line of points."""

import itertools

import numpy as np

from pipeline.stages.deck.shape import left_of
from pipeline.stages.roads.search.steps import ACROSS, ALONG, DX, DZ, KIND, LENGTH, OPEN, TURN, X, Z
from pipeline.stages.roads.way.line import Line


def trace(rows: np.ndarray, spacing: float) -> Line:
    """Points at most `spacing` apart, but for the four of each landing. Fixed steps end on a point."""
    kind = rows[:, KIND]
    fixed = np.flatnonzero(kind[1:] != OPEN) + 1
    ends = np.unique(np.r_[0, fixed - 1, fixed, len(rows) - 1])
    level = np.convolve(kind == ACROSS, [1, 1, 1])[1:-1] > 0
    marks, landings, count = [rows[:1, ALONG]], [], 0
    for first, last in itertools.pairwise(ends):
        begin, end = rows[first, ALONG], rows[last, ALONG]
        pieces = 1 if level[last] else max(1, int(np.ceil((end - begin) / spacing - 1e-6)))
        marks.append(np.linspace(begin, end, pieces + 1)[1:])
        count += pieces
        if kind[last] == ACROSS:
            landings.append((count - 2, count + 1))
    along = np.concatenate(marks)
    index = np.clip(np.searchsorted(rows[:, ALONG], along), 1, len(rows) - 1)
    step = rows[index]
    behind = step[:, ALONG] - along
    angle = np.where(level[index], 0.0, step[:, TURN]) * behind / step[:, LENGTH]
    heading = step[:, [DX, DZ]]
    chord = heading * np.cos(angle / 2)[:, None] - left_of(heading) * np.sin(angle / 2)[:, None]
    points = step[:, [X, Z]] - chord * (behind * np.sinc(angle / 2 / np.pi))[:, None]
    return Line(points, np.array(landings, dtype=np.int64).reshape(-1, 2))
