"""The project round godot/world: weather, a character, a car and villagers, so that the world can be played at once."""

import math
from pathlib import Path
from typing import Annotated

from pipeline import Files, Key, stage
from pipeline.stages.art.vehicles import PAINTS, vehicle_meshes
from pipeline.stages.export.godot.own_art import OwnArtConfig
from pipeline.stages.export.godot.sunlight import Sunlight
from pipeline.stages.export.godot.tscn import Scene, call, transform, vector
from pipeline.stages.model.character import Character, CharacterConfig
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.mesh import mesh_name

Project = Annotated[bool | None, Key("export.project")]

ASSETS = Path(__file__).parent / "play"
SKY, HAZE = call("Color", [0.25, 0.45, 0.78, 1]), call("Color", [0.72, 0.81, 0.91, 1])
SUN_PITCH = -48  # degrees
EYES = 0.92  # of the character's height
CAR = 0.95, 4.0  # m: half of its width, and its length
TWO_SPLITS = 1  # of the shadows. Each draws all that it holds again, and Godot's default is four.


@stage(target="godot", assets=["play/*"])
def play_files(
    ground: Heightfield,
    sunlight: Sunlight,
    *,
    character: CharacterConfig,
    art: OwnArtConfig,
    project: Project = True,
    navmesh: Annotated[bool, Key("export.navmesh")] = False,
) -> Files:
    if not project:
        return {}
    view = round(2 * math.hypot(*ground.extent) + 1000)
    scene = Scene("godot/play.tscn", "Play")
    # What moves is kept under the world, so that it goes along when the world is moved.
    world = scene.node("World", instance="world/world.tscn")
    _add_weather(scene, sunlight, view, has_own_water="water" in art.replaced)
    _add_car(scene, world, view)
    if navmesh:
        sizes = {"radius": character.radius, "height": character.height, "slope_limit": character.slope_limit}
        scene.node("Villagers", parent=world, script=scene.external("Script", "villagers.gd"), **sizes)  # type: ignore[arg-type]
    _add_player(scene, character, view)
    scene.node("Help", "Label", offset_left=12.0, offset_top=8.0, label_settings=_lettering(scene))
    return scene.files() | {f"godot/{path.name}": path.read_bytes() for path in sorted(ASSETS.iterdir())}


def _lettering(scene: Scene) -> str:
    return scene.internal("LabelSettings", outline_size=4, outline_color=call("Color", [0, 0, 0, 0.6]))


def _add_weather(scene: Scene, sunlight: Sunlight, view: float, has_own_water: bool) -> None:
    def shaded(name: str, **noise: float | bool) -> str:
        source = scene.internal("FastNoiseLite", frequency=0.016, fractal_octaves=5)
        texture = scene.internal("NoiseTexture2D", width=256, height=256, seamless=True, noise=source, **noise)
        parameters = {"zenith": SKY, "haze": HAZE, "noise": texture}
        return scene.internal(
            "ShaderMaterial",
            shader=scene.external("Shader", f"{name}.gdshader"),
            **{f"shader_parameter/{key}": value for key, value in parameters.items()},
        )

    environment = scene.internal(
        "Environment",
        background_mode=2,  # The sky.
        sky=scene.internal("Sky", sky_material=shaded("sky"), radiance_size=0),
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
        directional_shadow_mode=TWO_SPLITS,
        directional_shadow_split_1=0.2,
        directional_shadow_max_distance=160.0,
    )
    if not has_own_water:
        waves = shaded("water", as_normal_map=True)
        scene.node("Waves", "Node", script=scene.external("Script", "waves.gd"), material=waves)


def _add_car(scene: Scene, parent: str, view: float) -> None:
    car = scene.node("Car", "VehicleBody3D", parent, script=scene.external("Script", "car.gd"))
    body = scene.node("Body", parent=car, transform=transform([0, -0.42, 0]))
    for mesh in vehicle_meshes(*CAR, PAINTS[3]):
        scene.mesh(mesh_name(mesh), mesh, body)
    arm = scene.node("Arm", "SpringArm3D", car, top_level=True, spring_length=7.5, margin=0.6)
    scene.node("Camera", "Camera3D", arm, near=0.5, far=view)


def _add_player(scene: Scene, character: Character, view: float) -> None:
    player = scene.node(
        "Player",
        "CharacterBody3D",
        collision_layer=4,
        collision_mask=3,  # The world and the car.
        floor_max_angle=round(math.radians(character.slope_limit), 6),
        floor_snap_length=character.step,
        script=scene.external("Script", "player.gd"),
        step_height=character.step,
        jump_height=character.jump,
    )
    capsule = scene.internal("CapsuleShape3D", radius=character.radius, height=character.height)
    scene.node("Shape", "CollisionShape3D", player, transform=transform([0, character.height / 2, 0]), shape=capsule)
    eyes = transform([0, EYES * character.height, 0])
    scene.node("Camera", "Camera3D", player, transform=eyes, current=True, near=character.radius / 2, far=view)
