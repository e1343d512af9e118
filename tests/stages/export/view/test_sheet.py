import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from pipeline import JobSummary
from pipeline.cli.main import main
from pipeline.stages.export.pages.sheet import sweep_sheet
from tests.stages.export.view.hill import save_hill

REASON = "No way <script>alert(1)</script>"
JOBS = [
    JobSummary("0", {"seed": "9", "town.name": "<b>"}, {"length_m": 1200.5, "drop_m": -3, "cars": 5}, [], None),
    JobSummary("1", {"seed": "10", "town.name": "b"}, {"length_m": 1.0}, [], REASON),
    JobSummary("2", {"seed": "8", "town.name": "c"}, {"length_m": 950.0, "drop_m": -20, "cars": 5}, [], None),
    JobSummary("3", {"seed": "7", "town.name": "a"}, {"length_m": 10000, "cars": 5}, [], None),
]


JOBS = [replace(job, world=f"world{job.folder}") for job in JOBS]


def open_sheet(page, folder, jobs=JOBS):
    (folder / "index.html").write_bytes(sweep_sheet(jobs)["index.html"])
    page.goto("about:blank")
    page.goto((folder / "index.html").as_uri())


def order(page):
    return "".join(page.locator("article:visible h2 b").all_inner_texts())


@pytest.mark.slow
@pytest.mark.browser
def test_the_sheet_sorts_by_any_figure_or_swept_key_with_jobs_that_lack_it_last(page, tmp_path):
    open_sheet(page, tmp_path)
    assert order(page) == "0123"
    for label, expected in {"drop": "2013", "seed": "3201", "town.name": "0312", "length": "2031"}.items():
        page.select_option("#order", label=label)
        assert order(page) == expected
    page.check("#descending")
    assert order(page) == "3021"


@pytest.mark.slow
@pytest.mark.browser
def test_a_failed_job_shows_its_reason_and_users_text_stays_text(page, tmp_path):
    open_sheet(page, tmp_path)
    assert page.inner_text(".failed p") == REASON
    assert "town.name=<b>" in page.inner_text("article h2")
    assert "3 built, 1 failed" in page.inner_text("header")


@pytest.mark.slow
@pytest.mark.browser
def test_figures_that_never_differ_are_shown_only_on_request(page, tmp_path):
    open_sheet(page, tmp_path)
    assert "cars" not in page.inner_text("main")
    page.check("#everything")
    assert "cars" in page.inner_text("main")


@pytest.mark.slow
@pytest.mark.browser
def test_stars_and_the_order_last_through_a_reload(page, tmp_path):
    open_sheet(page, tmp_path)
    page.select_option("#order", label="length")
    for control in ("Star job 0", "Star job 2", "Starred only"):
        page.get_by_label(control).check()
    page.reload()
    assert order(page) == "20"


@pytest.mark.slow
@pytest.mark.browser
def test_a_sweep_writes_a_sheet_whose_thumbnails_lead_to_the_reports(page, tmp_path, shared_cache):
    sweep = ["-m", "deck.width=4,0.9", "targets=[report,map]", f"out={tmp_path}", f"cache={shared_cache}"]
    assert main(sweep) != 0
    page.goto((tmp_path / "index.html").as_uri())
    assert "deck.width" in page.inner_text(".failed p")
    page.wait_for_function("document.images[0].naturalHeight === 400")
    page.select_option("#picture", "map.png")
    page.wait_for_function("document.images[0].naturalHeight > 800")
    page.click("article img")
    page.wait_for_url("**/0/report.html")
    assert page.inner_text("h1") == "Rindfoot"


@pytest.mark.slow
@pytest.mark.browser
def test_a_star_stays_with_its_world_when_the_page_is_reopened_or_swept_again_or_sent_on(page, browser, tmp_path):
    def starred(page):
        return "".join(page.locator("article:has(.star:checked) h2 b").all_inner_texts())

    open_sheet(page, tmp_path)
    page.get_by_label("Star job 2").check()
    address = page.url
    open_sheet(page, tmp_path, [replace(job, folder=str(number)) for number, job in enumerate(JOBS[:2])])
    assert starred(page) == ""
    open_sheet(page, tmp_path, [replace(job, folder=str(number)) for number, job in enumerate(JOBS[::-1])])
    assert starred(page) == "1"
    with browser.new_context() as elsewhere:
        friend = elsewhere.new_page()
        friend.goto((tmp_path / "index.html").as_uri())
        assert starred(friend) == ""
        friend.goto(address)
        friend.locator(".star:checked").wait_for()
        assert starred(friend) == "1"


@pytest.mark.slow
@pytest.mark.browser
def test_on_a_phone_cards_and_reports_offer_their_commands_and_a_failed_card_its_picture(
    page, tmp_path, bake, shared_cache
):
    out, given = tmp_path / "sweep", [*save_hill(tmp_path / "hill.npy"), "seed=3", "targets=[report]"]
    barred = "route.keep_out=[],[{center:[300,256],size:[20,2000]}]"
    assert main(["-m", *given, barred, f"out={out}", f"cache={shared_cache}"]) == 1
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((out / "index.html").as_uri())
    page.locator(".failed img").scroll_into_view_if_needed()
    page.wait_for_function("document.querySelector('.failed img').naturalWidth > 100")
    assert min(page.locator(".star").first.bounding_box()[side] for side in ("width", "height")) >= 44
    commands = [page.inner_text("article code")]
    page.goto((out / "0/report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    commands.append(page.inner_text("#command code"))
    for command in commands:
        assert "seed=3" in command
        again = bake(*shlex.split(command)[3:], "targets=[report]")
        assert (again.out / "report.html").read_bytes() == (out / "0/report.html").read_bytes()


def test_the_sheet_loads_no_numeric_library():
    code = "import sys, pipeline.stages.export.pages.sheet; sys.exit(any(map(sys.modules.get, ['numpy', 'PIL'])))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
