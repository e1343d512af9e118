"""The very first build, with every kernel still to compile, and the builds that follow, beside the last release's."""

import itertools
import shutil
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.commits import RELEASE, checked_out
from benchmarks.levels import SHOWCASE
from benchmarks.measure import Bench, Row, medians

DEFAULT = "town=A", "grade=0.25"
MOST_SLOWER = 1.15


def rows(bench: Bench) -> Iterator[Row]:
    both = checked_out("HEAD", bench, "default"), checked_out(RELEASE, bench, "released")

    def times(work: Callable[[Bench], None], rounds: int) -> list[float]:
        return medians(*(partial(work, each) for each in both), rounds=rounds)

    ours, released = times(lambda each: each.worldbake(*DEFAULT), 1)
    peer = f"The very first `town=A grade=0.25` at {RELEASE}"
    yield Row("The very first `town=A grade=0.25`", ours, peer, released, 1)
    (showcase,) = medians(partial(checked_out("HEAD", bench, "showcase").worldbake, *SHOWCASE), rounds=1)
    yield Row("The very first showcase", showcase, peer, released, 1 / 3)

    def cold(each: Bench) -> None:
        shutil.rmtree(each.folder / "outputs")
        each.worldbake(*DEFAULT)

    grades = (f"grade={0.245 - 0.005 * (step // len(both)):.3f}" for step in itertools.count())
    for name, work, rounds in (
        ("The default world, from an empty cache", cold, 3),
        ("No-op, default world", lambda each: each.worldbake(*DEFAULT), 11),
        ("`grade` changed, every default target", lambda each: each.worldbake(next(grades)), 5),
    ):
        ours, released = times(work, rounds)
        yield Row(name, ours, f"The same at {RELEASE}", released, 1 / MOST_SLOWER)
