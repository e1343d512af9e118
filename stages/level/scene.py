"""The one scene, from every stage that adds to it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import BuildError, Key, from_dataset, stage
from pipeline.stages.level.accounts import Told, account_of
from pipeline.stages.level.claims import Names
from pipeline.stages.level.extras import extra_boxes_of, extra_marks_part
from pipeline.stages.level.soundness import check_part
from pipeline.stages.model.scene import Part, Scene

HOLDERS = ("paths", "areas", "markers")


@stage(gathers=["parts", "extra_boxes", "extra_markers"])
def scene(
    parts: dict[str, xr.Dataset],
    extra_boxes: dict[str, xr.Dataset],
    extra_markers: dict[str, xr.Dataset],
    *,
    places: Annotated[Any, Key("places")],
) -> Scene:
    scenes = {name: _scene_of(name, result) for name, result in parts.items()}
    made = [(name, part) for name, each in scenes.items() for part in each.parts]
    if places is not None:  # The seeds' world lays its deck round them, so there they are in its parts already.
        made += [
            (name, Part(f"Extras/{name}", "extras", extra_boxes_of(name, boxes))) for name, boxes in extra_boxes.items()
        ]
    made += [(name, extra_marks_part(name, result)) for name, result in extra_markers.items()]
    accounts = [account for each in scenes.values() for account in each.accounts]
    extras = {name: from_dataset(Told, result) for name, result in (extra_boxes | extra_markers).items()}
    accounts += [
        account_of(name.replace("_parts", "").replace("_", " ").capitalize(), result)
        for name, result in (scenes | extras).items()
    ]
    return replace(
        gathered(made, seeds=places is None), accounts=tuple(each for each in accounts if each.figures or each.notes)
    )


def gathered(made: list[tuple[str, Part]], *, seeds: bool = False) -> Scene:
    """The scene of these parts, each with the name of its stage, if all are sound and no two claim one name."""
    names = Names(seeds)
    for name, part in made:
        with _blamed_on(name):
            check_part(name, part)
            names.claim(name, part)
    return Scene(tuple(part for _, part in made))


@contextmanager
def _blamed_on(stage: str) -> Iterator[None]:
    """Dataclasses do not check their fields' types, so a wrong one shows only when it is used."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BuildError(
            f"Stage {stage}: a field of one of its parts holds the wrong kind of thing ({error!r}). "
            "See pipeline.stages.model.scene for what each holds."
        ) from None


def _scene_of(name: str, result: xr.Dataset) -> Scene:
    if not isinstance(result, xr.Dataset) or not isinstance(result.attrs.get("parts"), list):
        raise BuildError(
            f"Stage {name} joins parts, but does not return a Scene. Return Scene(parts=[Part(...), ...])."
        )
    with _blamed_on(name):
        given = from_dataset(Scene, result)
        return replace(given, parts=tuple(map(_plain, given.parts)))


def _plain(thing: Any) -> Any:
    """A part, or what it holds, with lists in place of the arrays in its metadata and sections."""
    changes = {
        name: {key: json.loads(json.dumps(each, default=np.ndarray.tolist)) for key, each in value.items()}
        for name in ("metadata", "sections")
        if (value := getattr(thing, name, None))
    }
    held = {name: tuple(map(_plain, getattr(thing, name))) for name in HOLDERS if hasattr(thing, name)}
    return replace(thing, **changes, **held)
