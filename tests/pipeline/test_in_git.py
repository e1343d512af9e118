"""An output folder that is committed."""

import os
import shutil
import subprocess

import pytest

from tests.pipeline.toy import EVERYTHING, contents

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.fixture
def git(toy, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def git(*arguments, check=True):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=check).stdout

    toy.write(".gitignore", "cache/\n__pycache__/\n")
    git("init", "-b", "main")
    return git


def commit(git):
    git("add", "-A")
    git("commit", "-m", "world")


def statuses(toy):
    return {stage["status"] for stage in toy.record()["stages"]}


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [[], ["-m", "seed=0,1"]], ids=["world", "sweep"])
def test_a_build_that_changes_nothing_leaves_git_clean_here_and_in_a_clone(toy, git, monkeypatch, arguments):
    toy.cli(*arguments)
    commit(git)
    assert "Nothing ran" in toy.cli(*arguments).output
    assert git("status", "--porcelain") == ""
    git("clone", ".", "../clone")
    monkeypatch.chdir("../clone")
    assert toy.cli("check", *arguments, "cache=../another").status == 0
    assert toy.cli(*arguments, "workers=1").status == 0
    assert git("status", "--porcelain") == ""


@pytest.mark.slow
def test_status_tells_of_the_last_build_unless_that_alone_would_dirty_git(toy, git):
    assert toy.ran() == EVERYTHING
    toy.build()
    assert statuses(toy) == {"cached"}
    commit(git)
    toy.build("sign_file.text=shut")
    assert set(toy.reasons()) == {"sign_file"}
    assert toy.ran("sign_file.text=shut") == set()
    assert set(toy.reasons()) == {"sign_file"}


@pytest.mark.slow
def test_a_merge_conflict_fails_check_and_a_build_mends_it_from_both_sides(toy, git):
    toy.build()
    commit(git)
    git("switch", "-c", "more")
    toy.build("text_files.parts=4")
    commit(git)
    git("switch", "main")
    toy.build("targets=[text,sign,numbers]")
    commit(git)
    git("merge", "more", check=False)
    assert "<<<<<<<" in (toy.out / "build.json").read_text()
    outcome = toy.cli("check", "targets=[sign]")
    assert outcome.status == 1 and "build.json has a merge conflict" in outcome.output
    assert "had a merge conflict" in toy.cli("targets=[sign]").output
    assert contents(toy.out, but=["build.json"]) == {"sign.txt": b"sign: open"}
    assert toy.cli("check", "targets=[sign]").status == 0


def test_converted_line_endings_are_named_and_are_no_edit(toy, git, monkeypatch):
    toy.build("sign_file.text=two\nlines", "targets=[sign]")
    commit(git)
    git("clone", "-c", "core.autocrlf=true", ".", "../clone")
    monkeypatch.chdir("../clone")
    outcome = toy.cli("check", "sign_file.text=two\nlines", "targets=[sign]")
    assert outcome.status == 1
    assert "sign.txt: differs only in line endings" in outcome.output and ".gitattributes" in outcome.output
    assert toy.build("targets=[sign]").changes.kept == {}
