"""The survey as a picture and as text."""

import shapely

from pipeline import Files, quoted, stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.pictures.canvas import ACCENT, FAINT, INK, WHITE, Canvas, terrain_canvas, write
from pipeline.stages.places.survey.stage import Survey
from pipeline.stages.roads.way.land import place_text

LEGEND = 290  # pixels across
LINE = 18  # pixels from one line of the legend to the next
STEEP = (214, 96, 40)
SITE = (28, 78, 170)


@stage(target="survey", writes=["survey.png", "survey.txt"], when={"places": None})
def survey_files(terrain: Heightfield, site_survey: Survey) -> Files:
    return {"survey.png": survey_picture(terrain, site_survey), "survey.txt": survey_text(site_survey).encode()}


def survey_text(survey: Survey) -> str:
    gentle, walkable = f"{survey.limits.gentle:g}°", f"{survey.limits.walkable:g}°"
    lines = [
        f"Of the dry ground, {survey.shares.walkable:.0%} can be walked (at most {walkable}) "
        f"and {survey.shares.gentle:.0%} is under {gentle}.",
        "",
        f"Faces of the summit at {place_text(survey.summit)}:",
        f"  face  fall m   run m   mean  steepest  {'under ' + gentle:>11}  walkable",
        *(
            f"  {face.name:<4}{face.fall:>8.0f}{face.run:>8.0f}{face.mean:>6.0f}°{face.steepest:>9.0f}°"
            f"{face.gentle:>13.0%}{face.walkable:>10.0%}"
            for face in survey.faces
        ),
        "",
        f"Sites for a town, best first, from start={place_text(survey.start)}:",
        "  site  height m  drop m  distance m  slope  choose it with",
        *(
            f"  {site.letter:<4}{site.height:>10.0f}{site.drop:>8.0f}{site.distance:>12.0f}"
            f"{site.slope:>6.1f}°  {quoted(f'town.at={place_text(site.at)}')}{'  (cramped)' * site.cramped}"
            for site in survey.sites
        ),
    ]
    if not survey.sites:
        lines[-1] = "  None has room for the street. Shorten street.length, or move start."
    elif survey.island:
        lines.append("These letters are ranks. town=A to D are the island's own four sites.")
    return "\n".join(lines) + "\n"


def survey_picture(terrain: Heightfield, survey: Survey) -> bytes:
    canvas = terrain_canvas(terrain, title="Survey: sites for a town, best first", beside=LEGEND)
    canvas.tint(survey.slope > survey.limits.walkable, survey.step, STEEP, 0.55)
    for area in survey.city:
        canvas.line(shapely.get_coordinates(area.shape), FAINT, 1)
        canvas.label(shapely.get_coordinates(area.shape.centroid)[0], "kept for the city", colour=FAINT, offset=(0, 0))
    canvas.dot(survey.start, 5, ACCENT)
    canvas.label(survey.start, "start")
    for site in reversed(survey.sites):
        if site.end:
            canvas.line([site.at, site.end], SITE, 3, casing=WHITE)
        canvas.dot(site.at, 11, FAINT if site.cramped else SITE, text=site.letter)
    draw_legend(canvas, survey)
    return canvas.png()


def draw_legend(canvas: Canvas, survey: Survey) -> None:
    """As many lines as there is room for beside the map. The text file has them all."""
    lines = [
        (f"Orange is over {survey.limits.walkable:g} degrees: too steep", STEEP),
        (f"{survey.shares.walkable:.0%} of the dry ground can be walked", INK),
    ]
    for site in survey.sites:
        lines += [
            ("", INK),
            (f"{site.letter}: town.at={place_text(site.at)}{', cramped' * site.cramped}", SITE),
            (f"{site.distance:,.0f} m away, drop {site.drop:,.0f} m, {site.slope:.1f} degrees", FAINT),
        ]
    top = canvas.corner[1] + LINE / 2
    for index, (text, colour) in enumerate(lines[: int((canvas.image.height - top) // LINE)]):
        write(canvas.image, (canvas.image.width - LEGEND - 12, top + index * LINE), text, 13, colour)
