"""A sweep's index.html. Every sweep runs this, even one with nothing to build, so it imports no numeric library."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from pipeline import Files, JobSummary, command_line, overview
from pipeline.stages.export.pages.markup import Markup, copyable, figure_label, figure_text, page, tag

PREFERRED = ("thumbnail.jpg", "map.png")
FAILED = ".failed/"
ON_A_CARD = 6  # figures, besides the one that the sheet is sorted by


@overview
def sweep_sheet(jobs: list[JobSummary]) -> Files:
    figures = list(dict.fromkeys(name for job in jobs for name in job.figures))
    # A figure that is the same in every job cannot help to choose among them.
    varied = [name for name in figures if len({str(job.figures.get(name)) for job in jobs if not job.error}) > 1]
    figures = varied + [name for name in figures if name not in varied]
    pictures = _pictures(jobs)
    failed = sum(job.error is not None for job in jobs)
    orders = {"job": "job"} | {f"axis:{key}": key for key in jobs[0].axes}
    orders |= {f"figure:{name}": figure_label(name) for name in figures}
    controls = [
        tag("label", "Sort by ", _select("order", orders)),
        _checkbox("descending", "Highest first"),
        _checkbox("everything", "All figures"),
        _checkbox("starred", "Starred only"),
        tag("label", "Picture ", _select("picture", {path: path for path in pictures})) if len(pictures) > 1 else None,
        tag("label", "Size ", tag("input", id="size", type="range", min=150, max=700, value=220)),
    ]
    title = f"{len(jobs):,} world{'s' * (len(jobs) != 1)}"
    summary = f"{len(jobs) - failed:,} built, {failed:,} failed · "
    here = Path(__file__)
    document = page(
        f"Sweep of {title}",
        tag(
            "header",
            tag("h1", title),
            tag("span", summary, tag("a", "sweep.csv", href="sweep.csv"), class_="faint"),
            tag("form", controls, autocomplete="off"),
        ),
        tag("main", (_card(job, figures, (varied or figures)[:ON_A_CARD], pictures) for job in jobs)),
        style=here.with_suffix(".css"),
        script=here.with_suffix(".js"),
    )
    return {"index.html": document}


def _pictures(jobs: list[JobSummary]) -> list[str]:
    found = {path for job in jobs for path in _own_pictures(job) if not path.startswith(FAILED)}
    return [path for path in PREFERRED if path in found] + sorted(found.difference(PREFERRED))


def _own_pictures(job: JobSummary) -> list[str]:
    return [path for path in job.files if path.endswith((".png", ".jpg"))]


def _select(name: str, options: dict[str, str]) -> Markup:
    return tag("select", (tag("option", label, value=value) for value, label in options.items()), id=name)


def _checkbox(name: str, label: str) -> Markup:
    return tag("label", tag("input", id=name, type="checkbox"), label)


def _card(job: JobSummary, figures: list[str], leading: list[str], pictures: list[str]) -> Markup:
    evidence = [path for path in _own_pictures(job) if path.startswith(FAILED)]
    pictures = evidence or pictures
    link = next((path for path in ("report.html", *pictures) if path in job.files), "build.json")
    axes = [_sortable("span", f"axis:{key}", value, f"{key}={value} ") for key, value in job.axes.items()]
    title = tag("a", _sortable("b", "job", job.folder, job.folder), " ", axes, href=quote(f"{job.folder}/{link}"))
    picture = next((quote(f"{job.folder}/{path}") for path in pictures if path in job.files), None)
    kind = "evidence" if evidence else None
    image = picture and tag("img", src=picture, alt=f"Job {job.folder}", loading="lazy", class_=kind)
    rows = [
        _sortable(
            "div",
            f"figure:{name}",
            job.figures[name],
            [tag("dt", figure_label(name)), tag("dd", figure_text(name, job.figures[name]))],
            class_=None if name in leading else "more",
        )
        for name in figures
        if name in job.figures and not job.error
    ]
    return tag(
        "article",
        image and tag("a", image, href=quote(f"{job.folder}/{link}"), tabindex=-1),
        tag("h2", title, tag("input", type="checkbox", class_="star", aria_label=f"Star job {job.folder}")),
        tag("p", job.error) if job.error else tag("dl", rows),
        copyable(command_line(job.overrides)),
        class_="failed" if job.error else None,
        data_world=job.world,
        data_folder=job.folder,
    )


def _sortable(name: str, key: str, value: Any, shown: Any, **attributes: Any) -> Markup:
    return tag(name, shown, data_key=key, data_value=value, **attributes)
