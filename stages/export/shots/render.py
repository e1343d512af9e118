"""Drawing a play project in Godot."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pipeline.stages.export.godot.engine import run_script
from pipeline.stages.export.shots.cameras import Camera

SECONDS_EACH = 120


@dataclass(frozen=True)
class Shot:
    """The counts are of the whole frame, with its shadows."""

    name: str
    png: bytes
    draw_calls: int
    triangles: int


def render(godot: str, project: Path, cameras: Sequence[Camera], size: tuple[int, int]) -> list[Shot]:
    with tempfile.TemporaryDirectory() as scratch:
        plan = Path(scratch) / "plan.json"
        plan.write_text(json.dumps({"size": size, "cameras": list(map(asdict, cameras))}), encoding="utf-8")
        script, seconds = Path(__file__).with_name("shoot.gd"), 600 + SECONDS_EACH * len(cameras)
        counts = run_script(godot, project, script, str(plan), seconds=seconds, draws=True)
        return [
            Shot(camera.name, plan.with_name(f"{number}.png").read_bytes(), *map(int, counts[number]))
            for number, camera in enumerate(cameras)
        ]
