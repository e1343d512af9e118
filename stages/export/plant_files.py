"""Plants and rocks for other tools: a table of their transforms, and their share of world.glb."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np

from pipeline import Files, Range, stage
from pipeline.stages.export.gltf import Gltf
from pipeline.stages.export.rows import rows_as_text
from pipeline.stages.model.materials import Material
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scatter import Scatter, Species

BY_VERTEX = Material("#ffffff", roughness=1.0)
HEADER = b"layer,variant,x,y,z,yaw,scale,tall,solid\n"


@stage(target="scatter_table", writes=["scatter.csv"])
def scatter_table_file(scatter: Scatter, species: dict[str, Species]) -> Files:
    text = [HEADER]
    for name in scatter.layers:
        own = scatter.of(name)
        tall = np.array([each.plain.positions[:, 1].max() for each in species[name].variants])[own.variant] * own.scale
        rows = np.column_stack([own.variant, own.at, own.yaw, own.scale, tall, own.solid])
        text.append(rows_as_text(f"{name},%.0f,%.3f,%.3f,%.3f,%.4f,%.3f,%.2f,%.0f\n", rows))
    return {"scatter.csv": b"".join(text)}


@stage(config="planting")
def glb_plants(scatter: Scatter, *, glb_instances: Annotated[int, Range(ge=0)]) -> Scatter:
    kept = scatter.thinned(glb_instances)
    note = (
        f"To keep near planting.glb_instances={glb_instances}, world.glb holds {len(kept):,} of the {len(scatter):,} "
        "plants and rocks. scatter.csv lists them all."
    )
    return replace(kept, figures={}, notes=(note,) * (len(kept) < len(scatter)))


def add_plants(document: Gltf, scatter: Scatter, species: Mapping[str, Species]) -> None:
    holder = document.node("Scatter") if len(scatter) else None
    for name in scatter.layers:
        own = scatter.of(name)
        for number in np.unique(own.variant).tolist():
            stem, alike = f"{node_name(name)}_{number}", own.where(own.variant == number)
            mesh = document.mesh(f"{stem}_mesh", [species[name].variants[number].plain], lambda _: BY_VERTEX)
            parent = document.node(f"{stem}_instances", parent=holder, extras={"layer": name, "variant": number})
            document.copies(stem, mesh, parent, alike.at, alike.yaw, alike.scale)
