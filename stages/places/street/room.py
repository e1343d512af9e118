"""Whether a street has the room that `street.room` asks for. No building is known yet."""

import numpy as np

from pipeline.stages.places.street.allot import allot
from pipeline.stages.places.street.plots import Frontage, survey_plots

ROUGH_STEP = 3.0  # m between the samples of the ground
GAP = 1.5  # m between plots
SPARE = 0.9  # the share of the steepest ramp that is counted on, since the way may yet lift the street


def room_along(front: Frontage) -> tuple[float, bool]:
    """A price for the plots wished for that do not fit, and whether those that are needed fit all at once."""
    street = front.street
    ramp = street.rules.ramp_limit * SPARE
    missing, enough, needed, widths = 0.0, True, [], []
    for room in street.room:
        fits = survey_plots(front, room.across, room.deep, street.width / 2, ramp, ROUGH_STEP).fits
        counts = np.array([count_apart(front.doors[side], room.across + GAP) for side in fits])
        # A side with fewer than its share counts for a little too.
        missing += 3 * max(room.count - counts.sum(), 0) + np.maximum(room.count // 3 - counts, 0).sum()
        enough &= bool(counts.sum() >= room.least)
        needed += [np.where(fits, 0.0, np.inf)] * room.least
        widths += [room.across + GAP] * room.least
    if enough and missing and needed:
        enough = allot(np.array(needed), front.doors, np.array(widths)) is not None
    return float(missing), enough


def count_apart(positions: np.ndarray, spacing: float) -> int:
    """The most of these rising positions that can be `spacing` apart."""
    count, free_from = 0, -np.inf
    for position in positions.tolist():
        if position >= free_from:
            count, free_from = count + 1, position + spacing
    return count
