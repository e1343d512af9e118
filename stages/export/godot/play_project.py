"""The project round godot/world: a sky, a sun and a character, so that the world can be walked at once."""

import math
from pathlib import Path
from typing import Annotated

from pipeline import Files, Key, stage
from pipeline.stages.export.godot.sunlight import Sunlight
from pipeline.stages.export.godot.tscn import Scene, call, transform, vector
from pipeline.stages.model.character import CharacterConfig
from pipeline.stages.model.heightfield import Heightfield

SKY, HAZE = call("Color", [0.3, 0.48, 0.76, 1]), call("Color", [0.7, 0.8, 0.91, 1])
SUN_PITCH = -48  # degrees
EYES = 0.92  # of the character's height


@stage(target="godot", assets=["play/*"])
def play_files(
    ground: Heightfield,
    sunlight: Sunlight,
    *,
    character: CharacterConfig,
    project: Annotated[bool | None, Key("export.project")] = True,
) -> Files:
    if not project:
        return {}
    view = round(2 * math.hypot(*ground.extent) + 1000)
    scene = Scene("godot/play.tscn", "Play")
    scene.node("World", instance="world/world.tscn")
    sky = scene.internal(
        "ProceduralSkyMaterial",
        sky_top_color=SKY,
        sky_horizon_color=HAZE,
        ground_horizon_color=HAZE,
        ground_bottom_color=HAZE,
    )
    environment = scene.internal(
        "Environment",
        background_mode=2,  # The sky.
        sky=scene.internal("Sky", sky_material=sky),
        ambient_light_source=2,  # A colour.
        ambient_light_color=call("Color", [0.88, 0.91, 1, 1]),
        ambient_light_energy=0.42,
        reflected_light_source=1,  # None: a mirrored sky turns the whole sea pale.
        fog_enabled=True,
        fog_light_color=HAZE,
        fog_density=float(f"{1.1 / view:.3g}"),
        fog_sky_affect=0.0,
    )
    scene.node("Sky", "WorldEnvironment", environment=environment)
    scene.node(
        "Sun",
        "DirectionalLight3D",
        rotation_degrees=vector([SUN_PITCH, sunlight.yaw_degrees, 0]),
        light_color=call("Color", [1, 0.96, 0.88, 1]),
        light_energy=0.42,
        shadow_enabled=True,
        directional_shadow_max_distance=200.0,
    )
    player = scene.node(
        "Player",
        "CharacterBody3D",
        floor_max_angle=round(math.radians(character.slope_limit), 6),
        floor_snap_length=character.step,
        script=scene.external("Script", "player.gd"),
        step_height=character.step,
        jump_height=character.jump,
    )
    capsule = scene.internal("CapsuleShape3D", radius=character.radius, height=character.height)
    scene.node("Shape", "CollisionShape3D", player, transform=transform([0, character.height / 2, 0]), shape=capsule)
    scene.node(
        "Camera",
        "Camera3D",
        player,
        transform=transform([0, EYES * character.height, 0]),
        near=character.radius / 2,
        far=view,
    )
    scene.node(
        "Help",
        "Label",
        offset_left=12.0,
        offset_top=8.0,
        text="WASD walk, Shift run, Space jump, R restart, Esc frees the mouse",
    )
    assets = Path(__file__).parent / "play"
    return scene.files() | {f"godot/{name}": (assets / name).read_bytes() for name in ("project.godot", "player.gd")}
