"""Giving each building a plot of its own."""

import highspy
import numpy as np

CHOICES = 96  # plots that each building is offered: all that the default street has, and the best of a longer one
NEAR_ENOUGH = 0.05  # the share by which a set may cost more than the cheapest
NODE_LIMIT = 50  # branches of the solver's search; a limit in nodes, not seconds, keeps the answer repeatable


def allot(costs: np.ndarray, doors: np.ndarray, widths: np.ndarray) -> np.ndarray | None:
    """For each building, the (side, door) so that none overlap and the cost is least. None if no set is found.

    `costs` is by (building, side, door) and infinite where a plot does not fit. `widths` include the gap.
    """
    rank = costs.reshape(len(costs), -1).argsort(axis=1, kind="stable").argsort(axis=1).reshape(costs.shape)
    building, side, door = np.nonzero(np.isfinite(costs) & (rank < CHOICES))
    if len(np.unique(building)) < len(costs):
        return None
    favourites = np.argwhere(rank == 0)[:, 1:]
    if (claims(favourites[:, 0], doors[favourites[:, 1]], widths).sum(axis=1) <= 1).all():
        return favourites

    one_each = building == np.arange(len(costs))[:, None]
    taken = cheapest_choice(costs[building, side, door], one_each, claims(side, doors[door], widths[building]))
    return None if taken is None else np.stack([side, door], axis=-1)[taken]


def cheapest_choice(costs: np.ndarray, exactly_one: np.ndarray, at_most_one: np.ndarray) -> np.ndarray | None:
    """Which options to take, given sets of them as boolean rows."""
    solver, count = highspy.Highs(), len(costs)
    solver.silent()
    solver.setOptionValue("presolve", "off")
    solver.setOptionValue("mip_max_nodes", NODE_LIMIT)
    solver.setOptionValue("mip_rel_gap", NEAR_ENOUGH)
    options = np.arange(count, dtype=np.int32)
    solver.addVars(count, np.zeros(count), np.ones(count))
    solver.changeColsCost(count, options, costs)
    solver.changeColsIntegrality(count, options, np.full(count, highspy.HighsVarType.kInteger))
    for least, sets in ((1.0, exactly_one), (0.0, at_most_one)):
        for members in sets:
            solver.addRow(least, 1.0, members.sum(), options[members], np.ones(members.sum()))
    solver.run()
    found = solver.getInfo().primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible
    return np.array(solver.getSolution().col_value) > 0.5 if found else None


def claims(side: np.ndarray, middle: np.ndarray, width: np.ndarray) -> np.ndarray:
    """By (spot, plot), whether the plot covers the spot. Plots that overlap share the spot where one of them begins."""
    begins, ends = middle - width / 2, middle + width / 2
    spot_side, spot = np.unique(np.stack([side, begins + 1e-6]), axis=1)[..., None]
    return (side == spot_side) & (begins <= spot) & (spot < ends)
