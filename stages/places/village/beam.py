"""The kernels of one step of a street's beam search: every way on from each tip, and the best of those."""

import math

import numpy as np

from pipeline import kernel

STEP = 3  # m, and points, from one choice to the next

# The end of a line that is still in the running. `low` to `high` can be reached, and `y` is comfortable.
TIP = np.dtype(
    [
        ("at", complex),
        *((name, float) for name in ("heading", "y", "low", "high", "score", "bend", "turned", "gap")),
        ("parent", int),
    ]
)


@kernel(error_model="numpy", allocates=False)
def spread(
    tips: np.ndarray,
    bends: np.ndarray,
    table: np.ndarray,
    corner: complex,
    cell: float,
    limits: tuple[float, ...],
    onward: np.ndarray,
) -> int:
    """Fills `onward` with the arcs that keep the limits, less what they cost, and counts them.

    `table` is a `Land`'s, whose first sample is at `corner`.
    """
    rise, cut, fill, least_clearance, most_turn, thrift, caution = limits
    count, last = 0, len(table) - 1.0
    for parent in range(len(tips)):
        old = tips[parent]
        for index in range(len(bends)):
            bend, new = bends[index], onward[count]
            half = bend * STEP / 2
            chord = STEP * math.sin(half) / half if half else STEP
            at = old["at"] + complex(chord * math.cos(old["heading"] + half), chord * math.sin(old["heading"] + half))
            x, z = at.real - corner.real, at.imag - corner.imag
            col, row = int(min(max(x / cell + 0.5, 0.0), last)), int(min(max(z / cell + 0.5, 0.0), last))
            if table[row, col, 5] < least_clearance or abs(old["turned"] + 2 * half) > most_turn:
                continue
            base = table[row, col, 0] + table[row, col, 1] * (x - col * cell) + table[row, col, 2] * (z - row * cell)
            low = max(base + max(table[row, col, 3], 0.0) - cut, table[row, col, 4])
            high = base + min(table[row, col, 3], 0.0) + fill
            ground = min(max(base, low + 1), high - 1)
            low, high = max(low, old["low"] - rise), min(high, old["high"] + rise)
            y = min(max(ground, old["y"] - 0.75 * rise), old["y"] + 0.75 * rise)
            cost = (0.09 * (y - ground) * (y - ground) + 0.5 * abs(y - old["y"])) * thrift
            cost += caution * max(1 - (high - low), 0.0)
            cost += 14 * bend * bend + 10 * (bend - old["bend"]) * (bend - old["bend"])
            new["at"], new["heading"], new["turned"] = at, old["heading"] + 2 * half, old["turned"] + 2 * half
            new["y"], new["low"], new["high"] = y, low, high
            new["score"], new["bend"], new["parent"] = old["score"] - cost, bend, parent
            count += low <= high
    return count


@kernel(error_model="numpy", allocates=False)
def narrow(tips: np.ndarray, least_gap: float, centre: complex, rim: float, kept: np.ndarray) -> int:
    """Fills `kept` with the indices of the best that are clear of other streets and the square, and counts them.

    One tip for each patch of ground and heading, so that the beam does not fill with one line.
    """
    for i in range(len(tips)):
        clear = tips[i]["gap"] >= least_gap and abs(tips[i]["at"] - centre) >= rim
        tips[i]["gap"] = tips[i]["gap"] if clear else -1.0
    count = 0
    while count < len(kept):
        best, score = -1, -math.inf
        for i in range(len(tips)):
            if tips[i]["gap"] >= 0 and tips[i]["score"] > score:
                best, score = i, tips[i]["score"]
        if best < 0:
            break
        one, is_new = tips[best], True
        for rank in range(count):
            other = tips[kept[rank]]
            is_new &= (
                np.rint(one["at"].real / 2) != np.rint(other["at"].real / 2)
                or np.rint(one["at"].imag / 2) != np.rint(other["at"].imag / 2)
                or np.rint(one["heading"] / 0.3) != np.rint(other["heading"] / 0.3)
            )
        one["gap"], kept[count] = -1.0, best
        count += is_new
    return count
