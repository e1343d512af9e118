"""A cache that a team shares: on S3, read-only, out of reach, or holding what it should not."""

import errno
import itertools
import os
import shutil
import socket
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from pipeline.graph import own_paths
from pipeline.graph.results import _open_cache
from pipeline.home import forget_old, remember
from pipeline.records import digest_of
from pipeline.store import backends, layers
from tests.pipeline.test_cache import forge
from tests.pipeline.toy import EVERYTHING, contents
from tests.worlds import small_level

COMMANDS = [(), ("explain",), ("check",), ("verify",), ("gc",)]


@pytest.fixture
def new_user(tmp_path, monkeypatch):
    """Call it to go on as someone who has built nothing."""

    def become(name="colleague"):
        notes = {}  # not a whole new WORLDBAKE_HOME, in which every kernel would be compiled again
        monkeypatch.setattr(own_paths, "recall", notes.get)
        monkeypatch.setattr(own_paths, "remember", notes.__setitem__)
        monkeypatch.setattr(layers, "home", lambda: tmp_path / name)
        _open_cache.cache_clear()

    yield become
    _open_cache.cache_clear()


@pytest.fixture(scope="module")
def s3_server():
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """An empty bucket on loopback, and an environment that can reach no other."""
    s3fs = pytest.importorskip("s3fs")
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*s3_server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    system = s3fs.S3FileSystem(use_listings_cache=False, skip_instance_cache=True)
    if system.exists("team"):
        system.rm("team", recursive=True)
    system.mkdir("team")
    return system


@pytest.mark.slow
def test_a_team_shares_work_through_s3(toy, bucket, monkeypatch):
    cache = "cache=s3://team/worlds"
    assert len(toy.ran(cache)) == 4
    monkeypatch.chdir(shutil.copytree(toy.folder, toy.folder.with_name("colleague"), ignore=lambda *_: ["out"]))
    assert toy.ran(cache) == set()
    assert contents(Path("out")) == contents(toy.out)

    for path in bucket.ls("team/worlds/objects"):
        bucket.pipe_file(path, b"damaged")
    assert "numbers" in toy.ran(cache, "scaled.factor=3")
    assert "dropped 3 damaged" in toy.cli("verify", cache).output
    toy.cli("gc", cache, "cache_size=0")
    assert bucket.find("team") == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_says_that_the_bucket_is_missing(toy, bucket, command):
    outcome = toy.cli(*command, "cache=s3://absent/worlds")
    assert outcome.status == 1
    assert outcome.output == "error: cache: cannot read s3://absent/worlds: The specified bucket does not exist\n"


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("url", ["ftp://me:hunter2@{}/x", "http://me:hunter2@{}/x?token=hunter2"])
def test_every_command_says_that_a_server_is_out_of_reach_and_shows_no_password(toy, closed_port, command, url):
    pytest.importorskip("aiohttp")
    outcome = toy.cli(*command, "cache=" + url.format(f"127.0.0.1:{closed_port}"))
    assert outcome.status == 1
    assert outcome.output.startswith("error: cache: cannot ") and outcome.output.count("\n") == 1
    assert f"***@127.0.0.1:{closed_port}" in outcome.output and "hunter2" not in outcome.output


@pytest.mark.slow
def test_a_team_reads_what_ci_wrote_to_s3_and_keeps_its_own_results(toy, bucket, new_user, monkeypatch):
    from moto.s3.exceptions import S3AccessDeniedError
    from moto.s3.models import S3Backend

    def deny(*arguments, **options):
        raise S3AccessDeniedError

    cache = "cache=s3://team/worlds"
    toy.build(cache)
    before = bucket.find("team")
    new_user()
    for action in ("put_object", "delete_object"):
        monkeypatch.setattr(S3Backend, action, deny)
    assert toy.ran(cache, "sign_file.text=shut", "targets=[sign,scaled]") == {"sign_file"}
    assert toy.ran(cache, "sign_file.text=shut", "targets=[sign,scaled]") == set()
    assert "Dropped 1 result" in toy.cli("gc", cache, "cache_size=0").output
    assert bucket.find("team") == before


@pytest.mark.slow
@pytest.mark.parametrize("code", [errno.EACCES, errno.EROFS])
def test_a_read_only_folder_serves_and_new_results_stay_with_the_user(toy, new_user, monkeypatch, code):
    toy.build()
    before, write = contents(toy.cache), backends.write_whole

    def refuse_the_cache(path, data):
        if path.is_relative_to(toy.cache):
            raise OSError(code, os.strerror(code))
        write(path, data)

    new_user()
    monkeypatch.setattr(backends, "write_whole", refuse_the_cache)
    outcome = toy.cli("scaled.factor=3")
    assert outcome.status == 0 and outcome.output.count("is read-only here") == 1
    assert set(toy.reasons()) == {"scaled", "text_files"} and toy.first_value() == 33
    assert toy.ran("scaled.factor=3") == set()
    monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(toy.cache))
    _open_cache.cache_clear()
    assert "Dropped 2 results" in toy.cli("gc", "cache_size=0").output
    assert contents(toy.cache) == before


def test_an_object_that_is_whole_is_not_written_again(toy):
    toy.build()
    before = {path: path.stat().st_ino for path in toy.cache.glob("objects/*")}
    shutil.rmtree(toy.cache / "traces")
    assert toy.ran() == EVERYTHING
    assert {path: path.stat().st_ino for path in before} == before


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("sign_file", "toy_deep.py"),
        ("sign_file", "sign.py"),
        ("sign_file", "sign/conftest.py"),
        ("sign_file", "title.txt"),
        ("sign_file", ".github/workflows/x.yml"),
        ("text_files", "input.txt"),
        ("scaled", "test_x.py"),
    ],
)
def test_an_entry_cannot_name_a_path_that_is_not_its_targets(toy, name, path):
    toy.build()
    forge(toy, name, {path: b"forged"})
    assert toy.ran("out=.") == {name}
    assert b"forged" not in contents(toy.folder).values()


def test_a_colleague_shares_the_results_whose_paths_are_usual_or_declared(toy, new_user):
    toy.build()
    new_user("first")
    assert toy.ran() == {"text_files"}
    toy.edit("toy_way.py", 'target="text"', 'target="text", writes=["title.txt", "parts/*/value.txt"]')
    toy.build()
    new_user("second")
    assert toy.ran() == set()


def test_gc_clears_only_its_own_old_files_from_the_users_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.home.home", lambda: tmp_path)
    remember(("old",), 1)
    compiled = f"kernels/{'a' * 32}/walk-3.py314.nbi"
    mine = [
        "notes/diary.txt",
        f"notes/{'0' * 64}",
        "notes/2020/may.txt",
        "kernels/linux/a.nbi",
        f"kernels/{'b' * 32}/x",
    ]
    for name in [compiled, *mine]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    for path in tmp_path.rglob("*"):
        os.utime(path, (1000, 1000))
    remember(("new",), 1)
    forget_old()
    left = {path for path, data in contents(tmp_path).items() if data}
    assert left == {*mine, f"notes/{digest_of('new')}"}


@pytest.fixture
def requests(s3_server, monkeypatch):
    """The method and path of each request that reaches the server."""
    seen, application = [], s3_server._server.app

    def counting(environ, respond):
        seen.append((environ["REQUEST_METHOD"], environ["PATH_INFO"]))
        return application(environ, respond)

    monkeypatch.setattr(s3_server._server, "app", counting)
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("is_level", [False, True])
def test_a_no_op_against_s3_makes_two_requests(bake, bucket, requests, tmp_path, is_level):
    world = *(small_level(tmp_path) if is_level else ()), "targets=[markers]", f"out={tmp_path / 'out'}"
    assert len(bake(*world, "cache=s3://team/worlds").stages) > 23
    requests.clear()
    assert {stage["status"] for stage in bake(*world, "cache=s3://team/worlds").stages} == {"cached"}
    assert [method for method, _ in requests] == ["GET", "PUT"]


@pytest.mark.slow
def test_a_fresh_clone_asks_for_no_trace_and_an_edit_only_for_new_ones(toy, bucket, requests, new_user):
    level = "cache=s3://team/worlds", "plugins=[toy_map,toy_land]", "targets=[atlas,dug]"
    toy.build(*level)
    new_user()
    requests.clear()
    assert toy.ran(*level, "out=clone") == set()
    assert contents("clone") == contents(toy.out)
    fetched = [path for _, path in requests if "/manifests/" not in path]
    assert len(fetched) == len(set(fetched)) and not any("/traces/" in path for path in fetched)

    old = {f"/{path}" for path in bucket.ls("team/worlds/traces")}
    requests.clear()
    assert toy.ran(*level, "digs.pits=[[5,5]]", "out=edited") == {"digs", "dug"}
    assert not old & {path for _, path in requests}


@pytest.mark.slow
def test_gc_on_s3_keeps_what_a_no_op_has_used(toy, bucket, monkeypatch):
    hours = itertools.count()
    monkeypatch.setattr("moto.s3.models.utcnow", lambda: datetime(2020, 1, 1) + timedelta(hours=next(hours)))
    cache = "cache=s3://team/worlds"
    toy.build(cache, "seed=1")
    one_build = bucket.du("team")
    toy.build(cache, "seed=2")
    toy.build(cache, "seed=1")
    assert "Dropped 3 results" in toy.cli("gc", cache, f"cache_size={one_build}").output
    assert toy.ran(cache, "seed=1") == set()
    assert toy.ran(cache, "seed=2") == {"numbers", "scaled", "text_files"}


@pytest.mark.slow
def test_a_manifest_keeps_no_trace_that_is_damaged_or_was_found_wrong(toy, bucket):
    cache = "cache=s3://team/worlds"
    toy.edit("toy_way.py", "np.arange(4)", "np.random.default_rng().integers(10**9, size=4)")
    toy.build(cache)
    bucket.rm("team/worlds/objects", recursive=True)
    assert "numbers gave another result" in toy.cli(cache, "scaled.factor=3").output
    assert toy.cli(cache, "scaled.factor=3").status == 0
    for path in bucket.ls("team/worlds/manifests"):
        bucket.pipe_file(path, b"damaged")
    assert toy.ran(cache, "scaled.factor=3") == set()
