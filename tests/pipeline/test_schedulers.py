import contextlib
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pipeline.output import sweep
from pipeline.output.publish import Publisher
from pipeline.run.processes import Workers
from tests.pipeline.toy import DEFAULTS, contents, process_options, python_m_pipeline
from tests.worlds import small_level

SWEEP = "-m", "seed=0,1,2", "scaled.factor=1,2"


@pytest.mark.slow
def test_processes_give_the_same_bytes_as_threads(toy):
    assert toy.cli(*SWEEP, "out=threads", "cache=own").status == 0
    assert toy.cli(*SWEEP, "scheduler=processes").status == 0
    assert contents(toy.out) == contents("threads")


@pytest.mark.slow
def test_processes_run_shared_stages_once_and_go_on_past_a_failed_job(toy):
    assert toy.cli("-m", "seed=0,100", "scaled.factor=1,13,2", "scheduler=processes", "workers=2").status == 1
    statuses = Counter((stage["name"], stage["status"]) for stage in toy.record()["stages"])
    assert (statuses["sign_file", "ran"], statuses["numbers", "ran"], statuses["text_files", "ran"]) == (1, 2, 4)
    assert (statuses["scaled", "failed"], statuses["text_files", "skipped"]) == (2, 2)


def test_a_worker_process_that_dies_is_reported(toy):
    toy.edit("toy_city.py", "    return", "    import os; os._exit(1)\n    return")
    outcome = toy.cli("scheduler=processes", "targets=[sign]")
    assert outcome.status == 1
    assert "A worker process died in sign_file" in outcome.output


@pytest.mark.slow
def test_a_job_that_kills_its_worker_process_stops_no_other(toy):
    toy.edit(
        "toy_way.py",
        "    if factor == 13:",
        "    if factor == 3:\n        import os; os._exit(1)\n    if factor == 13:",
    )
    outcome = toy.cli("-m", "seed=0,100", "scaled.factor=1,3,2", "scheduler=processes", "workers=2")
    assert outcome.status == 1
    assert "A worker process died in scaled" in outcome.output
    assert [(toy.out / str(job) / "sign.txt").exists() for job in range(6)] == [True, False, True] * 2


@pytest.mark.slow
def test_a_script_without_a_main_guard_is_told_to_add_one(toy):
    Path("script.py").write_text(f"import pipeline\npipeline.build(*{DEFAULTS}, 'scheduler=processes')\n")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, **process_options(toy.folder))
    assert done.returncode == 1
    assert "could not start. In a script" in done.stderr


@pytest.mark.slow
def test_a_worker_that_is_starting_as_the_build_ends_is_stopped_too():
    """Or the build's process would wait for it at exit, for ever."""
    workers, others = Workers(1), set(multiprocessing.active_children())
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(workers.run, int)
        while not (started := set(multiprocessing.active_children()) - others) and not running.done():
            time.sleep(0.001)
        workers.close()
    [process] = started
    process.join(10)
    is_left = process.is_alive()
    process.kill()
    assert not is_left


WHO = """
import os
import time
from pipeline import Item, stage

@stage
def jobs(*, count: int = 8, unused: int = 0):
    return [Item(key) for key in range(count)]

@stage(over="jobs", target="who")
def who(*, key):
    with open("runs.log", "a") as log:
        log.write(f"{key} {os.getpid()} {os.getppid()}\\n")
    time.sleep(0.05)
    return {f"who/{key}.txt": b""}
"""


def runs():
    """The key, process and parent process of each run of `who`."""
    return [tuple(map(int, line.split())) for line in Path("runs.log").read_text().splitlines()]


@pytest.mark.slow
def test_workers_that_each_have_a_job_run_an_item_in_common_once(toy):
    toy.write("toy_who.py", WHO)
    sweep = "-m", "plugins=[toy_who]", "targets=[who]", "jobs.unused=0,1"
    assert toy.cli(*sweep, "scheduler=processes", "workers=2").status == 0
    assert sorted(key for key, _, _ in runs()) == list(range(8))
    assert Counter(stage["status"] for stage in toy.record()["stages"]) == {"ran": 10}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(("count", "processes"), [(8, 2), (2, 1)])
def test_the_command_line_forks_for_many_items_alone(toy, count, processes):
    toy.write("toy_who.py", WHO)
    command = python_m_pipeline(
        "plugins=[toy_who]", "targets=[who]", f"jobs.count={count}", "scheduler=auto", "workers=2"
    )
    subprocess.run(command, check=True, **process_options(toy.folder))
    assert len({process for _, process, _ in runs()}) == processes
    assert {parent == os.getpid() for _, _, parent in runs()} == {processes == 1}
    assert len(list(toy.out.glob("who/*"))) == count


class Cluster:
    """A real `dask scheduler` on loopback, whose workers run in a folder of their own."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        contact = folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", contact)
        for _ in range(600):
            with contextlib.suppress(OSError, ValueError):
                self.address = json.loads(contact.read_text())["address"]
                return
            time.sleep(0.1)
        self.stop()
        raise TimeoutError("the scheduler did not start")

    def _start(self, *arguments):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *arguments, *local]
        self.processes.append(subprocess.Popen(command, **process_options(self.folder)))

    def add_worker(self):
        self._start("worker", self.address, "--nthreads", "1", "--no-nanny", "--local-directory", self.folder)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    running = Cluster(tmp_path_factory.mktemp("cluster"))
    running.add_worker()
    running.add_worker()
    yield running
    running.stop()


@pytest.mark.slow
def test_a_level_spreads_over_a_cluster_by_tile_and_by_road_with_the_same_bytes(bake, cluster, tmp_path):
    from distributed import Client, get_task_stream

    level = *small_level(tmp_path), "ground.cell=0.5", "targets=[markers,ground]"
    here = bake(*level)
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2)
        with get_task_stream(client) as stream:
            there = bake(*level, f"scheduler={cluster.address}", f"cache={tmp_path / 'cache'}")
    assert contents(there.out) == contents(here.out)
    ran = Counter(task["key"][0].partition("-")[0] for task in stream.data)
    assert ran["link"] == 2 and ran["paving"] >= 2 and ran["ground_tile"] >= 2
    assert ran.total() == len(there.stages) and len({task["worker"] for task in stream.data}) == 2


@pytest.mark.slow
@pytest.mark.parametrize("out_in_sight", [True, False])
def test_a_clusters_workers_write_their_own_jobs_if_they_can(toy, cluster, monkeypatch, out_in_sight):
    toy.cli(*SWEEP, "out=threads", "cache=own")
    publish, by_client = Publisher.publish, []
    monkeypatch.setattr(Publisher, "publish", lambda *given: by_client.append(1) or publish(*given))
    if not out_in_sight:
        monkeypatch.setattr(sweep, "invite_workers", lambda out, run: None)
    assert toy.cli(*SWEEP, f"scheduler={cluster.address}").status == 0
    assert len(by_client) == (0 if out_in_sight else 6)
    assert contents(toy.out) == contents("threads")
    for folder in ("", "/4"):
        ours, theirs = (toy.record(out + folder)["stages"] for out in ("out", "threads"))
        assert sorted((each["key"], each["status"]) for each in ours) == sorted((each["key"], "ran") for each in theirs)


def test_a_worker_with_other_code_is_an_error_and_stores_nothing(toy, cluster):
    toy.write("toy_other.py", (toy.folder / "toy_city.py").read_text())
    (cluster.folder / "toy_other.py").write_text((toy.folder / "toy_city.py").read_text().replace("sign: ", "old: "))
    outcome = toy.cli("plugins=[toy_other]", "targets=[sign]", f"scheduler={cluster.address}")
    assert outcome.status == 1
    assert "A worker has other code than the client: toy_other.py" in outcome.output
    assert not list(toy.cache.glob("traces/*"))


def test_a_worker_that_cannot_see_the_cache_is_an_error(toy, cluster):
    outcome = toy.cli("cache=memory://private", f"scheduler={cluster.address}")
    assert outcome.status == 1
    assert "A worker cannot see the cache" in outcome.output


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="the worker is ended by a signal")
def test_a_cluster_gives_the_same_bytes_as_threads_though_a_worker_is_killed(toy, cluster):
    fuse = toy.folder / "fuse"
    die = f"""
    import contextlib, os
    with contextlib.suppress(FileNotFoundError):
        os.remove({str(fuse)!r})
        os.kill(os.getpid(), 9)
    if factor == 13:"""
    toy.edit("toy_way.py", "\n    if factor == 13:", die)
    toy.cli(*SWEEP, "out=threads", "cache=own")
    fuse.touch()
    outcome = toy.cli(*SWEEP, f"scheduler={cluster.address}")
    assert outcome.status == 0, outcome.output
    assert sorted(process.poll() or 0 for process in cluster.processes) == [-signal.SIGKILL, 0, 0]
    assert contents(toy.out) == contents("threads")


@pytest.mark.slow
def test_a_cluster_builds_items_and_tiles_and_mends_what_the_cache_has_lost(toy, cluster):
    level = "plugins=[toy_map,toy_land]", "targets=[atlas,dug]"
    toy.build(*level, "digs.pits=[]")
    for path in [*toy.cache.glob("objects/*"), *toy.cache.glob("tiles/*")]:
        path.unlink()
    toy.build(*level, "towns.sizes.a=30", f"scheduler={cluster.address}")
    toy.build(*level, "towns.sizes.a=30", "out=threads", "cache=own")
    assert contents(toy.out) == contents("threads")


@pytest.mark.slow
def test_workers_that_outlive_an_edit_run_the_new_code(toy, cluster):
    toy.build(f"scheduler={cluster.address}")
    toy.edit("toy_deep.py", "1", "7")
    toy.build(f"scheduler={cluster.address}")
    assert toy.first_value() == (10 + 7) * 2
