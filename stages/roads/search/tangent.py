"""The way from one pose to another by two arcs and their common tangent."""

import math

from pipeline import kernel

type Pose = tuple[float, float, float, float]  # x, z and the unit heading


@kernel(error_model="numpy", allocates=False, inner=True)
def arc_line_arc(start: Pose, side: float, end: Pose, end_side: float, radius: float) -> tuple[float, float, float]:
    """The first arc's angle, the tangent's length, which is -1 if there is none, and the second arc's angle.

    A side is 1 for a left turn and -1 for a right. With an `end_side` of 0, any heading will do at the end.
    """
    over_x = end[0] + end_side * radius * end[3] - start[0] - side * radius * start[3]
    over_z = end[1] - end_side * radius * end[2] - start[1] + side * radius * start[2]
    offset = (end_side - side) * radius
    straight = over_x * over_x + over_z * over_z - offset * offset
    if straight < 0.0:
        return 0.0, -1.0, 0.0
    straight = math.sqrt(straight)
    bearing = math.atan2(over_x, over_z) - math.atan2(offset, straight)
    first = (side * (bearing - math.atan2(start[2], start[3])) + 1e-9) % (2 * math.pi) - 1e-9
    second = (end_side * (math.atan2(end[2], end[3]) - bearing) + 1e-9) % (2 * math.pi) - 1e-9
    return first, straight, second if end_side else 0.0
