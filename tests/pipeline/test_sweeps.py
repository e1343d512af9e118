import csv
import re
from collections import Counter

import pytest

from pipeline import BuildError
from pipeline.output.folder import OutputFolder
from pipeline.output.publish import Publisher
from pipeline.output.swap import Swap
from tests.pipeline.toy import contents


def ran(toy):
    return Counter(stage["name"] for stage in toy.record()["stages"] if stage["status"] == "ran")


def table(toy):
    return list(csv.DictReader((toy.out / "sweep.csv").read_text(encoding="utf-8").splitlines()))


def test_a_sweep_runs_shared_stages_once_and_each_job_equals_a_single_build(toy):
    assert toy.cli("-m", "seed=0,100", "scaled.factor=1,2,3").status == 0
    assert ran(toy) == {"sign_file": 1, "numbers": 2, "scaled": 6, "text_files": 6}
    toy.build("seed=100", "scaled.factor=2", "out=single", "cache=own")
    assert contents(toy.out / "4") == contents("single")
    assert toy.cli("check", "-m", "seed=0,100", "scaled.factor=1,2,3").status == 0
    assert toy.cli("check", "-m", "seed=0,100", "scaled.factor=1,2,4").status == 1


def test_one_failing_job_stops_no_other_and_a_rerun_does_only_what_is_missing(toy):
    outcome = toy.cli("-m", "scaled.factor=1,13,2")
    assert outcome.status == 1
    assert "job 1 scaled.factor=13: scaled.factor: 13 is unlucky" in outcome.output
    assert [(row["status"], row["total"]) for row in table(toy)] == [("built", "50"), ("failed", ""), ("built", "100")]
    toy.cli("-m", "scaled.factor=1,3,2")
    assert ran(toy) == {"scaled": 1, "text_files": 1}


def test_a_shorter_sweep_removes_the_jobs_that_it_no_longer_has(toy):
    toy.cli("-m", "seed=0,1,2")
    toy.write("out/7/mine.txt", "mine")
    toy.cli("-m", "seed=5,6")
    assert sorted(path.name for path in toy.out.glob("[0-9]")) == ["0", "1", "7"]


def test_text_in_the_table_is_never_a_formula(toy):
    toy.cli("-m", "sign_file.text==1+1,@SUM(A1),東京", "scaled.cap=-1,1", "targets=[sign]")
    assert [row["sign_file.text"] for row in table(toy)[::2]] == ["'=1+1", "'@SUM(A1)", "東京"]
    assert table(toy)[0]["scaled.cap"] == "-1"


def test_jobs_run_in_parallel(toy):
    toy.write(
        "toy_meet.py",
        "import threading\nfrom pipeline import stage\nboth = threading.Barrier(2)\n"
        "@stage(target='met')\ndef meet(*, side: int = 0):\n    both.wait(30)\n    return {}\n",
    )
    assert toy.cli("-m", "plugins=[toy_meet]", "targets=[met]", "meet.side=0,1", "workers=2").status == 0


def test_a_job_killed_before_its_first_record_is_removed_by_a_shorter_sweep(toy, monkeypatch):
    finish = OutputFolder.finish

    def stop_in_job_2(self, record):
        if self.folder.name == "2":
            raise BuildError("stopped")
        finish(self, record)

    with monkeypatch.context() as patch:
        patch.setattr(Swap, "undo", lambda self: None)  # a kill leaves no time for it
        patch.setattr(OutputFolder, "finish", stop_in_job_2)
        toy.cli("-m", "seed=0,1,2")
    assert (toy.out / "2/title.txt").exists()
    toy.cli("-m", "seed=0,1")
    assert not (toy.out / "2").exists()


def test_a_job_that_cannot_be_written_stops_no_other(toy):
    toy.write("out/1", "a file of mine")
    assert toy.cli("-m", "seed=0,1,2").status == 1
    assert [row["status"] for row in table(toy)] == ["built", "failed", "built"]


def test_every_job_of_a_sweep_gets_the_same_time_in_out(toy):
    assert toy.cli("-m", "seed=0,1", "out=out/${now:%S.%f}").status == 0
    assert len(list(toy.out.glob("*/1/title.txt"))) == 1


def test_a_job_that_fails_does_not_keep_the_earlier_sweeps_world(toy):
    toy.cli("-m", "scaled.factor=1,2")
    toy.write("out/1/title.txt", "edited")
    assert toy.cli("-m", "scaled.factor=1,13").status == 1
    assert contents(toy.out / "1") == {".failed": False, ".failed/why.txt": b"13"}
    assert (toy.out / "1/.edited/title.txt").read_text() == "edited"


def listed_jobs(toy):
    """The seeds in the table, each of which must be what its folder holds, and on the page."""
    if not (toy.out / "sweep.csv").exists():
        assert not (toy.out / "index.html").exists()
        return []
    seeds = [row["seed"] for row in table(toy)]
    assert seeds == [toy.record(f"out/{row['job']}")["job"]["seed"] for row in table(toy)]
    assert seeds == re.findall(r">seed=(\d+)", (toy.out / "index.html").read_text(encoding="utf-8"))
    return seeds


def test_the_table_and_the_page_tell_the_truth_during_a_sweep_and_after_a_stop(toy, monkeypatch):
    toy.cli("-m", "seed=0,1,2")
    publish, seen = Publisher.publish, []

    def watch(self, done):
        if len(seen) == 2:
            raise BuildStopped
        report = publish(self, done)
        seen.append(listed_jobs(toy))
        return report

    monkeypatch.setattr(Publisher, "publish", watch)
    with pytest.raises(BuildStopped):
        toy.cli("-m", "seed=10,11,12")
    assert seen[0] == [] and len(listed_jobs(toy)) == 2 and set(listed_jobs(toy)) < {"10", "11", "12"}


class BuildStopped(BaseException):
    """Ctrl-C, but for ending the process."""


def test_a_sweep_with_nothing_to_do_leaves_its_table_alone(toy):
    toy.cli("-m", "scaled.factor=1,13")
    before = (toy.out / "sweep.csv").stat()
    toy.cli("-m", "scaled.factor=1,13")
    assert (toy.out / "sweep.csv").stat().st_mtime_ns == before.st_mtime_ns
