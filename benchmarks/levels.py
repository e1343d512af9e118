"""A whole level, as a whole process, beside one that only imports the libraries."""

import shutil
from collections.abc import Callable, Iterator

from benchmarks.builds import IMPORTS
from benchmarks.measure import Bench, Row, medians

SHOWCASE = "--config-name", "showcase"
FLOOR = "Only importing the libraries"
MOVES = (0, 50), (40, 30), (-30, 40)  # m


def builds(bench: Bench, *level: str, spot: str, at: tuple[float, float]) -> list[Callable[[], None]]:
    """A build from an empty cache, and one with the spot moved by 50 m, another way each time."""
    moves = (f"places.{spot}.at=[{at[0] + east},{at[1] + south}]" for east, south in MOVES)

    def cold() -> None:
        shutil.rmtree(bench.folder / "outputs", ignore_errors=True)
        bench.worldbake(*level)

    return [cold, lambda: bench.worldbake(*level, next(moves))]


def rows(bench: Bench) -> Iterator[Row]:
    def floor() -> None:
        bench.python("-c", IMPORTS)

    cold, moved = builds(bench, *SHOWCASE, spot="quarry", at=(560, 1260))
    cold()  # compiles the kernels
    for work, build, rounds, most in (
        ("The showcase, from an empty cache", cold, 1, 12),
        ("No-op of the showcase", lambda: bench.worldbake(*SHOWCASE), 7, 0.5),
        ("A spot of the showcase moved by 50 m", moved, len(MOVES), 3),
    ):
        ours, imports = medians(build, floor, rounds=rounds)
        yield Row(work, ours, FLOOR, imports, 1 / most)
