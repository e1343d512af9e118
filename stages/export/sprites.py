"""Each sprite as an atlas, its JSON and a Godot SpriteFrames."""

import json
import math

import numpy as np
from PIL import Image

from pipeline import Files, InputError, file_name, stage
from pipeline.stages.export.godot.tscn import Code, call, literal
from pipeline.stages.model.sprite import Sprite, Sprites
from pipeline.stages.pictures.canvas import png


@stage(target="sprites", gathers=["sprite_sets"])
def sprite_files(sprite_sets: dict[str, Sprites]) -> Files:
    files: Files = {}
    for name, sprite in (each for sprites in sprite_sets.values() for each in sprites.by_name.items()):
        stem = file_name(name)
        if f"sprites/{stem}.png" in files:
            raise InputError(f"sprites.models.{name}: a vehicle has that name too. Give the model another.")
        files |= {f"sprites/{stem}{ending}": data for ending, data in _files_of(sprite, f"{stem}.png").items()}
    return files


def _files_of(sprite: Sprite, picture: str) -> Files:
    count, side = sprite.frames.shape[:2]
    across = math.ceil(math.sqrt(count))
    rects = [[index % across * side, index // across * side, side, side] for index in range(count)]
    atlas = np.zeros((math.ceil(count / across) * side, across * side, 4), np.uint8)
    for (x, y, _, _), frame in zip(rects, sprite.frames, strict=True):
        atlas[y : y + side, x : x + side] = frame
    document = {
        "format": 1,
        "image": picture,
        "pivot": [side / 2, side / 2],
        "pixels_per_unit": round(sprite.pixels_per_unit, 6),
        "frames": [{"yaw": round(math.tau * index / count, 9), "rect": rect} for index, rect in enumerate(rects)],
    }
    return {
        ".png": png(Image.fromarray(atlas)),
        ".json": (json.dumps(document) + "\n").encode(),
        ".tres": _sprite_frames(picture, rects).encode(),
    }


def _sprite_frames(picture: str, rects: list[list[int]]) -> str:
    frames = [{"duration": 1.0, "texture": Code(f'SubResource("{index}")')} for index in range(len(rects))]
    sections = [
        '[gd_resource type="SpriteFrames" format=3]\n',
        f'[ext_resource type="Texture2D" path={literal(picture)} id="1"]\n',
        *(
            f'[sub_resource type="AtlasTexture" id="{index}"]\n'
            f'atlas = ExtResource("1")\nregion = {call("Rect2", rect)}\n'
            for index, rect in enumerate(rects)
        ),
        f"[resource]\nanimations = {literal([{'name': 'default', 'loop': True, 'speed': 8.0, 'frames': frames}])}\n",
    ]
    return "\n".join(sections)
