"""What a user says about layers of plants and rocks."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pipeline import InputError, Item, Key, Range, stage
from pipeline.stages.geometry.chance import seed_for

MOST_LAYERS, MOST_VARIANTS = 24, 16
STAND_IN = "broadleaf"  # the form whose settings a layer has if it names only a scene

type FormName = Literal["pine", "broadleaf", "bush", "rock"]

Spacing = Annotated[float, Range(ge=0.5, le=200)]
Tall = Annotated[float, Range(ge=0.05, le=150)]
Vary = Annotated[float, Range(ge=0, le=0.9)]
Clumps = Annotated[float, Range(ge=2, le=100_000)]
Cover = Annotated[float, Range(gt=0, le=1)]
Degrees = Annotated[float, Range(ge=0, le=90)]
FromWater = Annotated[float, Range(ge=0, le=500)]


@dataclass(frozen=True)
class LayerKeys:
    form: FormName | None = None
    scene: str | list[str] | None = None
    spacing: Spacing | None = None
    tall: Tall | None = None
    vary: Vary | None = None
    slope: tuple[Degrees, Degrees] | None = None
    height: tuple[float, float] | None = None
    water: tuple[FromWater, FromWater | None] | None = None
    mask: str | None = None
    clumps: Clumps | None = None
    cover: Cover | None = None
    solid: bool | None = None
    seed: Annotated[int, Range(ge=0)] | None = None


@dataclass(frozen=True)
class Form:
    spacing: Spacing
    tall: Tall
    vary: Vary
    solid: bool


@dataclass(frozen=True)
class Layer:
    """A layer's keys, settled. With no `tall`, a model keeps its own size."""

    form: FormName
    scenes: tuple[str, ...]
    spacing: float
    tall: float | None
    form_tall: float
    vary: float
    slope: tuple[float, float] | None
    height: tuple[float, float] | None
    water: tuple[float, float | None] | None
    mask: str | None
    clumps: float | None
    cover: float
    solid: bool
    seed: int
    grove_seed: int


@stage(config="planting")
def scatter_layers(
    *,
    layers: Annotated[dict[str, LayerKeys] | None, Key("scatter")],
    seed: Annotated[int, Key("seed")],
    forms: dict[str, Form],
    clumps: Clumps,
    cover: Cover,
) -> list[Item[Layer]]:
    _check(layers or {})
    items = []
    for name, keys in (layers or {}).items():
        form = forms[keys.form or STAND_IN]
        own_seed = seed if keys.seed is None else keys.seed
        layer = Layer(
            form=keys.form or "broadleaf",
            scenes=(keys.scene,) if isinstance(keys.scene, str) else tuple(keys.scene or ()),
            spacing=keys.spacing or form.spacing,
            tall=keys.tall or (form.tall if keys.form else None),
            form_tall=form.tall,
            vary=form.vary if keys.vary is None else keys.vary,
            slope=keys.slope,
            height=keys.height,
            water=keys.water,
            mask=keys.mask,
            clumps=None if keys.cover == 1 else keys.clumps or (clumps if keys.cover else None),
            cover=keys.cover or cover,
            solid=form.solid if keys.solid is None else keys.solid,
            seed=seed_for(own_seed, name),
            grove_seed=seed_for(own_seed, name if keys.seed is None else ""),
        )
        items.append(Item(name, layer))
    return items


def _check(layers: dict[str, LayerKeys]) -> None:
    if len(layers) > MOST_LAYERS:
        raise InputError(f"scatter: there may be {MOST_LAYERS} layers, and this has {len(layers)}.")
    seen: dict[str, str] = {}
    for name, keys in layers.items():
        if not re.fullmatch(r"\w[\w-]{0,63}", name):
            raise InputError(f"scatter.{name}: an id has up to 64 letters, digits, _ and -.")
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise InputError(f"scatter.{twin} and scatter.{name} differ only by case, which some disks ignore.")
        if not (keys.form or keys.scene):
            raise InputError(f"scatter.{name}.form is needed: give pine, broadleaf, bush or rock, or else a scene.")
        if isinstance(keys.scene, list) and len(keys.scene) > MOST_VARIANTS:
            raise InputError(f"scatter.{name}.scene: a layer may have {MOST_VARIANTS} variants.")
        for key in ("slope", "height", "water"):
            low, high = getattr(keys, key) or (0, None)
            if high is not None and low >= high:
                raise InputError(f"scatter.{name}.{key}: expected [least, most], got [{low:g}, {high:g}].")
