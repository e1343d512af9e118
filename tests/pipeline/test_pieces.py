from pathlib import Path

import pytest

from pipeline import BuildError, reused
from tests.pipeline.toy import contents

PLUGIN = """
import numpy as np

from pipeline import BuildError, reused, stage


def scaled(pieces: list[np.ndarray], factor: int) -> list[np.ndarray]:
    with open("calls.txt", "a") as calls:
        calls.writelines(f"{values[0]} " for values in pieces)
    return [factor * values for values in pieces]


@stage(target="sums")
def sums(*, starts: list[int] = [1, 2], factor: int = 2, fails: bool = False):
    found = [int(each.sum()) for each in reused(scaled, [np.arange(start, start + 2) for start in starts], factor)]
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


def test_a_shared_argument_or_an_edit_to_the_code_repeats_them_all(toy, calls):
    calls()
    assert calls("sums.factor=3") == ["1", "2"]
    Path("toy_pieces.py").write_text(PLUGIN.replace("factor * values", "5 * factor * values"))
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
    assert reused(lambda pieces, more: [each + more for each in pieces], (7, 8), 2) == [9, 10]
