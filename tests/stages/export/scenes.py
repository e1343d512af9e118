"""Scenes made by hand, and their maps and reports."""

import io

import numpy as np
from PIL import Image

from pipeline.stages.export.map.file import LEFT, TOP, map_file
from pipeline.stages.export.map.ground import map_frames, map_ground, map_overview
from pipeline.stages.export.report.backdrops import plan_backdrop, plan_grounds
from pipeline.stages.export.report.page import report_file
from pipeline.stages.level.buildings import building_part
from pipeline.stages.level.scene import gathered
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.finding import Findings, Rule
from pipeline.stages.model.place import Building
from pipeline.stages.model.scatter import Scatter
from pipeline.stages.model.scene import Area, Part, Path
from pipeline.stages.pictures.canvas import Canvas

SIGNS = ["The Mermaid & Anchor", "WWWWWWWWWWWW", "東京の宿屋", "<script>x</script>", "x" * 300, "Smith", "Baker", "Inn"]


def level_ground(samples, cell):
    zeros = np.zeros((samples, samples), np.float32)
    return Ground(zeros, cell, moved=zeros, paved=zeros > 0)


def small_level(title="Port", cell=4.0, far=450):
    """Level ground at 0, once 2 m higher under `west`. Three roads meet at [300, 300], and `east` is a bridge."""
    samples = int((far + 150) / cell) + 1
    moved = np.zeros((samples, samples), np.float32)
    moved[int(280 / cell) : int(320 / cell), int(160 / cell) : int(260 / cell)] = -2
    ground = level_ground(samples, cell).replaced(moved=moved, figures={"earth_cut_m3": 4000})

    def road(name, kind, ends, points, **facts):
        facts |= {"class": kind, "from": ends[0], "to": ends[1]}
        return Part(f"Roads/{name}", "roads", paths=(Path(name, np.array(points, float), 6.0, facts),))

    def place(name, kind, at, title):
        facts = {"kind": kind, "at": at, "title": title}
        return Part(f"Sites/{name}", "places", areas=(Area(name, at, (30, 20, 30), metadata=facts),))

    def house(number):
        x, z = 60 + 7 * (number % 10), 288 + 8 * (number // 10)
        footprint = np.array([[-3, -3], [3, -3], [3, 3], [-3, 3]]) + np.array([x, z])
        sign, door = SIGNS[number - 12] if 12 <= number < 12 + len(SIGNS) else "", (x, 0, z + 3)
        entry = Building(f"house_{number}", "house", sign, (x, 0, z), 0.0, (6, 3, 6), door, door, "port", footprint)
        return building_part(entry, "Villages/port")

    bridge = [{"kind": "bridge", "first": 0, "last": 2}]
    parts = [
        place("port", "village", [100, 0, 300], title),
        place("mine", "spot", [500, 0, 300], "Mine"),
        place("camp", "spot", [300, 0, far], "Camp"),
        road("west", "road", ("port", "fork"), [[100, 0, 300], [300, 0, 300]]),
        road("east", "road", ("fork", "mine"), [[300, 0, 300], [400, 10, 300], [500, 0, 300]], spans=bridge),
        road("south", "track", ("fork", "camp"), [[300, 0, 300], [300, 0, far]]),
        road("street", "lane", ("port", "end"), [[100, 0, 300], [100, 0, 200]], place="port"),
        Part("Junctions", "roads", sections={"junctions": [{"id": "fork", "at": [300, 0, 300]}]}),
        *map(house, range(40)),
    ]
    return gathered([("test", part) for part in parts]), ground


def map_of(scene, ground):
    """The main picture as a canvas, then what the map's stages gave."""
    overview = map_overview(ground)
    frames = map_frames(overview, scene, height=800, margin=0.1)
    shaded = map_ground(ground, overview, frames)
    files = map_file(shaded, overview, scene, ground, Scatter.joined([], ()), {})
    image = Image.open(io.BytesIO(files["map.png"]))
    return Canvas(image, frames.main.frame, (LEFT, TOP), frames.main.size), frames, shaded, files


def report_of(scene, ground):
    _, frames, shaded, files = map_of(scene, ground)
    findings = Findings(tuple(Rule("gap", "", "").at_most(0.01, np.zeros(1), np.array([[1207.7, 14.1, 1303.6]]))))
    backdrops = {
        each.key: plan_backdrop({}, item=each.value) for each in plan_grounds(scene, ground, map_overview(ground))
    }
    return report_file(scene, ground, {"all": findings}, frames, shaded, files, backdrops, {}, grade=0.25)[
        "report.html"
    ]
