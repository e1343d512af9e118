"""The search for a deck's way, beside the same in the last release. Times are CPU time within one process."""

import json
import sys
from collections.abc import Iterator

from benchmarks.commits import RELEASE, checked_out
from benchmarks.measure import ROOT, Bench, Row
from benchmarks.ways import terrains

ROUNDS = 5


def rows(bench: Bench) -> Iterator[Row]:
    if bench.terrains is None:
        print("routes needs --terrains", file=sys.stderr)
        return
    cases = {
        case["file"]: json.dumps([*overrides, f"start={case['start']}", f"town.at={case['town']}"])
        for case, overrides in terrains(bench.terrains)
    }
    script = ROOT / "benchmarks" / "peers" / "timed_routes.py"
    ours, theirs = (
        json.loads(each.python(script, each.folder / "cache", ROUNDS, *cases.values()))
        for each in (bench, checked_out(RELEASE, bench, "released"))
    )
    for found in (ours, theirs):
        found.append(list(map(sum, zip(*found, strict=True))))
    for name, (time, length), (their_time, their_length) in zip([*cases, "all"], ours, theirs, strict=True):
        yield Row(f"Route, {name} ({length:,.0f} m)", time, f"At {RELEASE} ({their_length:,.0f} m)", their_time, 2)
