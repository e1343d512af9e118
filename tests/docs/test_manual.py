"""The manual's links lead somewhere, its examples run, and its reference is what the code gives."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from docs.generate.keys import KeyRow, keys_of
from docs.generate.page import PAGE, reference
from pipeline import JobSummary
from tests.worlds import small_level

ROOT = Path(__file__).parent.parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
EXTENDING = ROOT / "docs/extending.md"


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors_of(page):
    """As GitHub makes them: a repeated heading gains -1, -2 and so on."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
            yield link


def examples_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_examples(page):
    """Runs them in order, as one script. One that begins `# name.py` is saved as that module too."""
    names, modules = {"__name__": "example"}, []
    for code in examples_of(page):
        if module := re.match(r"# (\w+)\.py\n", code):
            Path(f"{module[1]}.py").write_text(code, "utf-8")
            modules.append(module[1])
        exec(compile(code, name_of(page), "exec"), names)
    return names, modules


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# A `b.c`\n[1](a.md#a-bc) [2](#gone) [3](b.md) [4](https://example.com) `[5](c.md)`")
    assert list(broken_links(page)) == ["#gone", "b.md"]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page) and page != EXTENDING], ids=name_of)
def test_python_examples_run(page, scratch):
    names, _ = run_examples(page)
    assert names.keys() > {"__name__", "__builtins__"}


@pytest.mark.slow
def test_the_plug_ins_of_extending_do_what_it_says(scratch, bake):
    names, modules = run_examples(EXTENDING)
    level = [*small_level(scratch), f"plugins=[{','.join(modules)}]", "camp.at=[150,110]"]
    world = bake(*level, "targets=[mileposts,profiles,summit,sketch,markers]", "mileposts.every=50")

    markers = json.loads((world.out / "markers.json").read_text("utf-8"))
    assert world.figures["posts"] == len(world["mileposts"]["at"]) >= 6
    assert {path.stem for path in world.out.glob("profiles/*.csv")} == {road["id"] for road in markers["roads"]}
    assert (world.out / "sketch.png").read_bytes().startswith(b"\x89PNG")
    assert world.figures["summit_m"] == pytest.approx(np.load("hill.npy").max())
    assert [each["lit"] for each in markers["markers"] if each["name"] == "campfire"] == [True]
    (found,) = (each for each in world["check_rules"].attrs["rules"] if each["on"] == "camp")
    assert found["worst"] < 0.01  # on a hillside, so only because the pad was dug

    jobs = [JobSummary("0", {}, {}, [], None), JobSummary("1", {}, {}, [], "No way.")]
    assert names["failures"](jobs) == {"failures.txt": b"1: No way.\n"}
    assert names["box_count"](b"", b'{"center":[0,0,0]}') == ["+1 boxes"]


@pytest.mark.slow
def test_the_reference_is_current():
    is_current = PAGE.read_text("utf-8") == reference()
    assert is_current, "docs/reference.md is stale. Run: python -m docs.generate"


def test_keys_are_read_with_their_comments_and_fields():
    text = 'a:\n  # Above.\n  #   x: m across\n  b: {c: {x: 1}}  # beside\n  d: "#fff"  # a colour\n'
    record = {"type": "record", "fields": {"x": {"type": "float", "default": 2.0}}}
    schemas = {"a.b": {"type": "dict", "item": record}, "a.d": {"type": "str"}}
    assert list(keys_of(text, schemas)) == [
        KeyRow("a.b", "{c: {x: 1}}", "a mapping", "Above. beside"),
        KeyRow("a.b.<id>.x", "2.0", "a number", "m across"),
        KeyRow("a.d", '"#fff"', "text", "a colour"),
    ]
    with pytest.raises(ValueError, match=r"a\.d has no comment"):
        list(keys_of(text.replace("  # a colour", ""), schemas))
    with pytest.raises(ValueError, match=r"a\.b\.<id>\.x has no comment"):
        list(keys_of(text.replace("  #   x: m across\n", ""), schemas))
