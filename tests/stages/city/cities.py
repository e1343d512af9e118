"""Cities for tests, made by calling the stages with the real config."""

from dataclasses import is_dataclass
from functools import cache, cached_property
from typing import get_type_hints

import numpy as np

import pipeline
from pipeline import from_dataset, to_dataset
from pipeline.stages.city.aim_fields import aim_fields
from pipeline.stages.city.boxes import city_boxes
from pipeline.stages.city.fields import flood_fields
from pipeline.stages.city.lanes import lanes
from pipeline.stages.city.plan import checked_plan, subdivide_city
from pipeline.stages.city.population import population
from pipeline.stages.city.traffic.run import traffic

arguments = cache(pipeline.arguments)


def drawn(picture):
    """Cells from rows of `.` road, `-` pavement, `"` park, and `#` or `@` for buildings of two tones."""
    return np.array([['.-"#@'.index(mark) for mark in row] for row in picture.split()], np.uint8)


class City:
    def __init__(self, *overrides, seed=0, cells=None):
        self.overrides, self.seed = overrides, seed
        self.plan = self.run(subdivide_city) if cells is None else to_dataset(checked_plan(cells, 3.0, "city.path"))
        self.cells, self.tile = self.plan["cells"].values, self.plan.attrs["tile"]

    def run(self, stage, *inputs, **changes):
        """Inputs and results are datasets, as users get them."""
        given = arguments(stage, *self.overrides) | changes
        kinds = get_type_hints(stage).values()
        typed = [
            from_dataset(kind, each) if is_dataclass(kind) else each for kind, each in zip(kinds, inputs, strict=False)
        ]
        result = stage(*typed, **(given | {"seed": self.seed} if "seed" in given else given))
        return to_dataset(result) if is_dataclass(result) else result

    @cached_property
    def floods(self):
        return self.run(flood_fields, self.plan)

    @cached_property
    def aims(self):
        return self.run(aim_fields, self.plan, self.floods)

    @cached_property
    def lanes(self):
        return self.run(lanes, self.plan)

    @cached_property
    def population(self):
        return self.run(population, self.plan, self.lanes)

    @cached_property
    def boxes(self):
        return self.run(city_boxes, self.plan)

    @cached_property
    def traffic(self):
        return self.run(traffic, self.plan, self.lanes, self.population)

    def under(self, points):
        """The row and column indices of the cells under [x, z] points."""
        return (points[..., 1] // self.tile).astype(int), (points[..., 0] // self.tile).astype(int)
