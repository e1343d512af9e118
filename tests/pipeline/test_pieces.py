from pathlib import Path

import pytest

from pipeline import BuildError, reused
from tests.pipeline.toy import contents

PLUGIN = """
import numpy as np

from pipeline import BuildError, reused, stage


def doubled(values: np.ndarray) -> np.ndarray:
    with open("calls.txt", "a") as calls:
        calls.write(f"{values[0]} ")
    return 2 * values


@stage(target="sums")
def sums(*, starts: list[int] = [1, 2], fails: bool = False):
    found = [int(reused(doubled, np.arange(start, start + 2)).sum()) for start in starts]
    if fails:
        raise BuildError("sums.fails is set.")
    return {"sums.txt": str(found).encode()}
"""
SUMS = "plugins=[toy_pieces]", "targets=[sums]"


@pytest.fixture
def calls(toy):
    Path("toy_pieces.py").write_text(PLUGIN)

    def made_by(*overrides):
        Path("calls.txt").write_text("")
        toy.build(*SUMS, *overrides)
        return Path("calls.txt").read_text().split()

    return made_by


def test_a_stage_that_reruns_repeats_only_the_calls_that_are_new(toy, calls):
    assert calls() == ["1", "2"]
    assert calls("sums.starts=[2,5,5]") == ["5"]
    assert (toy.out / "sums.txt").read_text() == "[10, 22, 22]"
    assert calls("sums.starts=[2,5,5]", "out=clean", "cache=own") == ["2", "5"]
    assert contents(toy.out) == contents("clean")


def test_an_edit_to_the_code_repeats_them_all(toy, calls):
    calls()
    Path("toy_pieces.py").write_text(PLUGIN.replace("2 * values", "10 * values"))
    assert calls() == ["1", "2"]
    assert (toy.out / "sums.txt").read_text() == "[30, 50]"


def test_a_damaged_piece_is_made_again(toy, calls):
    calls()
    for path in Path().glob("**/objects/*.zip"):
        path.write_bytes(b"damaged")
    assert calls("sums.starts=[2,1]") == ["2", "1"]


def test_a_stage_that_fails_keeps_no_piece(calls):
    with pytest.raises(BuildError, match="fails is set"):
        calls("sums.fails=true")
    assert calls() == ["1", "2"]


def test_outside_a_build_it_is_a_plain_call():
    assert reused(divmod, 7, 2) == (3, 1)
