import contextlib
import json
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.pipeline.toy import DEFAULTS, contents, process_options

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
