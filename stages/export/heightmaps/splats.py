"""Masks for other engines: a grey picture each, and the weights of textures that are painted by them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Annotated, Any

import numpy as np
from PIL import Image

from pipeline import BuildError, Files, InputError, Key, file_name
from pipeline.stages.export.heightmaps.codes import tiles
from pipeline.stages.model.masks import SLOPE, STEEPEST, WETNESS, MaskTile, whole_mask
from pipeline.stages.model.sidecar import Sidecar
from pipeline.stages.pictures.canvas import png

BARE = "ground"  # the texture under all others
MOST_TEXTURES = 32  # in Terrain3D
BASE, OVERLAY, BLEND, HOLE = 27, 22, 14, 2  # the lowest bit of each field of its control map


@dataclass(frozen=True)
class Painting:
    wanted: Annotated[bool | None, Key("export.masks")]
    rock: tuple[float, float]
    wet: tuple[float, float]

    def __post_init__(self) -> None:
        for name, (low, high) in {"rock": self.rock, "wet": self.wet}.items():
            if low >= high:
                raise InputError(f"masks.{name}: expected [least, most], got [{low:g}, {high:g}].")


PaintingConfig = Annotated[Painting, Key("masks")]


class Splats:
    def __init__(self, mask_tile: dict[Any, MaskTile], painting: Painting) -> None:
        self._tiles = [] if painting.wanted is False else list(mask_tile.values())
        self._ramps = {SLOPE: np.divide(painting.rock, STEEPEST), WETNESS: np.array(painting.wet)}
        self._names = list(self._tiles[0].masks) if self._tiles else []
        self._weights = [MaskTile(tile.first, self._painted(tile)) for tile in self._tiles]

    def __bool__(self) -> bool:
        return bool(self._tiles)

    def files(self, folder: str, whole: Sidecar, shape: tuple[int, int]) -> Files:
        """Pictures of the same size and names as the height files, and a list of them."""
        if not self:
            return {}
        textures = [BARE, *self._names]
        files: Files = {}
        for name in self._names:
            mask = whole_mask(self._tiles, name, whole.ground)
            files |= dict(_pictures(mask, f"{folder}/masks/{{}}.{file_name(name)}.png", whole, shape))
        groups = list(batched(textures, 4, strict=False))
        for number, group in enumerate(groups):
            bands = np.zeros((*whole.ground, 4), np.uint8)
            for band, name in enumerate(group):
                bands[..., band] = whole_mask(self._weights, name, whole.ground)
            files |= dict(_pictures(bands, f"{folder}/{{}}.splat{number}.png", whole, shape))
        listing = {"format": 1, "masks": self._names, "textures": textures, "splats": groups}
        return files | {f"{folder}/masks.json": json.dumps(listing, indent=1).encode() + b"\n"}

    def control_map(self, voids: np.ndarray) -> np.ndarray:
        """Terrain3D's: the two strongest textures at each sample and their blend, as bit fields in 32 bits."""
        if len(self._names) >= MOST_TEXTURES:
            raise BuildError(
                f"Terrain3D holds {MOST_TEXTURES} textures, and these masks need {len(self._names) + 1}. "
                "Use fewer scatter layers or road classes, or give export.masks=false."
            )
        control = voids.astype(np.uint32) << HOLE
        for tile in self._weights:
            weights = np.stack([tile.masks[name] for name in (BARE, *self._names)])
            base, most = weights.argmax(axis=0), weights.max(axis=0).astype(np.uint32)
            np.put_along_axis(weights, base[None], 0, axis=0)
            second = weights.max(axis=0).astype(np.uint32)
            overlay = np.where(second, weights.argmax(axis=0), base)
            (top, left), (rows, cols) = tile.first, base.shape
            fields = base << BASE | overlay << OVERLAY | (255 * second // (most + second)) << BLEND
            control[top : top + rows, left : left + cols] |= fields.astype(np.uint32)
        return control

    def _painted(self, tile: MaskTile) -> dict[str, np.ndarray]:
        """Weights that add up to 255: each mask takes its share of what those over it have left."""
        left, weights = np.full(tile.masks[SLOPE].shape, 255, np.uint8), {}
        for name, mask in reversed(tile.masks.items()):
            shares = np.interp(np.arange(256) / 255, self._ramps.get(name, (0, 1)), (0, 255)).round().astype(np.uint16)
            weights[name] = ((left * shares[mask] + 127) // 255).astype(np.uint8)
            left = left - weights[name]
        return weights | {BARE: left}


def _pictures(values: np.ndarray, pattern: str, whole: Sidecar, shape: tuple[int, int]) -> Iterator[tuple[str, bytes]]:
    for name, part, _ in tiles(values, whole, shape):
        yield pattern.replace("{}", name, 1), png(Image.fromarray(part))
