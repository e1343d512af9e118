"""A whole level, as a whole process, beside one that only imports the libraries."""

import itertools
import shutil
from collections.abc import Callable, Iterator

from benchmarks.builds import IMPORTS
from benchmarks.measure import Bench, Row, medians

SHOWCASE = "--config-name", "showcase"
FLOOR = "Only importing the libraries"
ROUNDS = 3


def builds(bench: Bench, *level: str, spot: str, at: tuple[float, float]) -> list[Callable[[], None]]:
    """A build from an empty cache, and one with the spot moved 50 m further each time."""
    moves = (f"places.{spot}.at=[{at[0]},{at[1] + 50 * step}]" for step in itertools.count(1))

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
        ("No-op of the showcase", lambda: bench.worldbake(*SHOWCASE), 2 * ROUNDS + 1, 0.5),
        ("A spot of the showcase moved by 50 m", moved, ROUNDS, 3),
    ):
        ours, imports = medians(build, floor, rounds=rounds)
        yield Row(work, ours, FLOOR, imports, 1 / most)
