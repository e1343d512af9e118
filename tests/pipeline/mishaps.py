"""Random histories of edits, damage and kills, each of which must end in the bytes of a clean build.

python -m tests.pipeline.mishaps 1000
"""

import contextlib
import errno
import itertools
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from pipeline.cli.main import main
from tests.pipeline.toy import FILES, Toy, command_line, contents, process_options

STEPS = 8
START = {"plugins": "[toy_way,toy_city,toy_map,toy_land]", "targets": "[text,sign,scaled,atlas,dug]"}
CHOICES = {
    "seed": [0, 1],
    "scaled.factor": [1, 2, 3],
    "scaled.cap": [30, 1000],
    "text_files.parts": [0, 1, 3],
    "sign_file.text": ["open", "shut"],
    "towns.sizes.a": [10, 30, 50],
    "towns.least": [0, 15, 100],
    "digs.pits": ["[]", "[[5,5]]", "[[5,5],[550,650]]"],
    "land.corner": [0, 9],
    "targets": ["[text,sign,scaled]", "[text,atlas]", "[numbers,scaled,sign,dug]", "[town,atlas,dug]"],
}
# Each keeps the file's size.
EDITS = [
    ("toy_deep.py", "= 1", "= 2"),
    ("toy_helper.py", "values + OFFSET", "values - OFFSET"),
    ("toy_helper.py", "a comment", "A COMMENT"),
    ("toy_way.py", "np.arange(4)", "np.arange(5)"),
    ("toy_city.py", "sign: ", "SIGN: "),
    ("toy_map.py", "np.arange(2)", "np.arange(3)"),
    ("input.txt", "10", "20"),
]

# Forked from a process that has the libraries loaded, a real process costs milliseconds.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    ["tests.pipeline.toy", "pipeline.store.codec", "xarray", "dask.local", "dask.array", "hydra", "locket"]
)


def _child(folder, arguments, mishap, moment):
    os.chdir(folder)
    sys.path.insert(0, "")
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.default_int_handler)
    operations = itertools.count()

    def strike(event, details):
        writes = event in ("os.mkdir", "os.rename") or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        if (writes or event in ("os.remove", "os.rmdir")) and any(
            part in str(details[0]) for part in ("out", "/cache")
        ):
            count = next(operations)
            if mishap == "full disk" and count >= moment and writes:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), details[0])
            if mishap != "full disk" and count == moment:
                os.kill(os.getpid(), signal.SIGKILL if mishap == "kill" else signal.SIGINT)

    if mishap:
        sys.addaudithook(strike)
    status = main(command_line(*arguments))
    os._exit(status)


def build_in_a_process(folder, arguments, mishap=None, moment=0):
    """The exit status of a build that meets the mishap at its `moment`-th change to the cache or the output."""
    process = _processes.Process(target=_child, args=(str(folder), arguments, mishap, moment))
    with mock.patch.dict(os.environ, process_options(folder)["env"]):  # for the server, which starts with the first
        process.start()
    process.join(120)
    process.kill()
    return process.exitcode


def _damage(chance, folder):
    if files := sorted(path for path in folder.rglob("*") if path.is_file() and ".staging" not in path.parts):
        path = chance.choice(files)
        data = bytearray(path.read_bytes() or b"x")
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        if path.name == "build.json" and folder.name == "out":
            return  # without its list, files that are no longer made cannot be told from the user's
        chance.choice([path.unlink, lambda: path.write_bytes(data), lambda: path.write_bytes(data[: len(data) // 2])])()


def play(seed, folder):
    """Live through one history. Returns what happened in it, and raises AssertionError if the end is wrong."""
    chance, happened = random.Random(seed), Counter()
    toy, values = Toy(folder / "project"), dict(START)

    def arguments():
        return [f"{key}={value}" for key, value in values.items()]

    with contextlib.chdir(toy.folder):
        for _ in range(STEPS):
            event = chance.choice(
                ["set", "set", "edit", "cache damage", "output damage", "kill", "ctrl-c", "full disk", "gc"]
            )
            happened[event] += 1
            key = chance.choice(list(CHOICES))
            if event == "set":
                values[key] = chance.choice(CHOICES[key])
            elif event == "edit":
                name, *pair = chance.choice(EDITS)
                toy.edit(name, *(pair if pair[0] in (toy.folder / name).read_text() else reversed(pair)))
            elif event.endswith("damage"):
                for _ in range(3):
                    _damage(chance, toy.cache if event == "cache damage" else toy.out)
            elif event == "gc":
                assert toy.cli("gc", f"cache_size={chance.randrange(200_000)}").status == 0
            else:  # with a change that is then taken back
                changed = [*arguments(), f"{key}={chance.choice(CHOICES[key])}", f"seed={chance.randrange(4)}"]
                happened["builds cut short"] += (
                    build_in_a_process(toy.folder, changed, event, chance.randrange(120)) != 0
                )
            if chance.random() < 0.4:
                assert toy.cli(*arguments()).status == 0
        if chance.random() < 0.5:
            assert toy.cli(*arguments()).status == 0
        else:
            assert build_in_a_process(toy.folder, arguments()) == 0

    clean = folder / "clean"
    clean.mkdir()
    for name in FILES:
        shutil.copyfile(toy.folder / name, clean / name)
    assert build_in_a_process(clean, arguments()) == 0
    assert contents(toy.out) == contents(clean / "out"), f"history {seed}"
    assert happened["output damage"] or not (toy.out / ".edited").exists(), f"history {seed}"
    return happened


if __name__ == "__main__":
    total = Counter()
    for number in range(int(sys.argv[1])):
        with tempfile.TemporaryDirectory() as scratch:
            total += play(number, Path(scratch))
    print(f"{sys.argv[1]} histories each ended in the bytes of a clean build: {dict(total)}")
