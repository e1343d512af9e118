"""A linear programme over the joints' heights, whose rows remember the rule and the place that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

import highspy
import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Rows:
    """`low <= sum(weights * heights[joints]) <= high`, a row at each place `at`.

    With a `price` the rows are a wish: `high` may be passed, at that cost a metre.
    """

    rule: str
    joints: np.ndarray
    weights: np.ndarray
    at: np.ndarray
    low: ArrayLike = -np.inf
    high: ArrayLike = np.inf
    price: float | None = None

    def excess(self, heights: np.ndarray) -> np.ndarray:
        """By how much each row is broken; negative where it holds."""
        value = (self.weights * heights[self.joints]).sum(1)
        return np.maximum(np.asarray(self.low) - value, value - np.asarray(self.high))


def solve(cost: np.ndarray, floor: np.ndarray, rules: Sequence[Rows], waive: Sequence[str] = ()) -> np.ndarray | None:
    """The heights over `floor` of least cost that keep every row, or None if there are none.

    The rules in `waive` may be broken, and are, by as little as possible.
    """
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("solver", "simplex")
    solver.setOptionValue("presolve", "off")
    solver.setOptionValue("simplex_dual_edge_weight_strategy", 0)
    _add_columns(solver, cost * (1e-6 if waive else 1.0))
    for rows in rules:
        count = len(rows.joints)
        joints, weights = rows.joints, np.broadcast_to(rows.weights, rows.joints.shape)
        base = (weights * floor[joints]).sum(1)
        price = 1.0 if rows.rule in waive else rows.price and rows.price * (1e-6 if waive else 1.0)
        for sign in (-1.0, 1.0) if price else ():
            joints = np.c_[joints, solver.getNumCol() + np.arange(count)]
            weights = np.c_[weights, np.full(count, sign)]
            _add_columns(solver, np.full(count, price))
        used = np.abs(weights) > 1e-9
        starts = np.r_[0, np.cumsum(used.sum(1))].astype(np.int32)
        low, high = np.asarray(rows.low) - base, np.asarray(rows.high) - base
        solver.addRows(count, low, high, starts[-1], starts[:-1], joints[used].astype(np.int32), weights[used])
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    return np.asarray(floor + np.array(solver.getSolution().col_value[: len(cost)]))


def _add_columns(solver: highspy.Highs, cost: np.ndarray) -> None:
    count, none = len(cost), np.zeros(0, dtype=np.int32)
    solver.addCols(count, cost, np.zeros(count), np.full(count, np.inf), 0, none, none, np.zeros(0))
