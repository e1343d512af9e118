"""Triangles into a depth buffer and a picture, on the CPU."""

import numpy as np

from pipeline import kernel


@kernel(error_model="numpy")
def draw_triangles(
    screen: np.ndarray,
    triangles: np.ndarray,
    light: np.ndarray,
    uvs: np.ndarray,
    texture: np.ndarray,
    to_linear: np.ndarray,
    nearness: np.ndarray,
    picture: np.ndarray,
) -> None:
    """`screen` is each vertex's column, row and nearness, and `light` its colour. Texels over half clear are holes."""
    rows, cols = nearness.shape
    tall, wide = texture.shape[:2]
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay, bx, by, cx, cy = screen[a, 0], screen[a, 1], screen[b, 0], screen[b, 1], screen[c, 0], screen[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if abs(area) < 1e-9:
            continue
        for row in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, rows)):
            for col in range(max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, cols)):
                x, y = col + 0.5 - ax, row + 0.5 - ay
                of_b, of_c = (x * (cy - ay) - y * (cx - ax)) / area, (y * (bx - ax) - x * (by - ay)) / area
                of_a = 1.0 - of_b - of_c
                near = of_a * screen[a, 2] + of_b * screen[b, 2] + of_c * screen[c, 2]
                if min(of_a, of_b, of_c) < -1e-9 or near <= nearness[row, col]:
                    continue
                u = int((of_a * uvs[a, 0] + of_b * uvs[b, 0] + of_c * uvs[c, 0]) % 1.0 * wide) % wide
                v = int((of_a * uvs[a, 1] + of_b * uvs[b, 1] + of_c * uvs[c, 1]) % 1.0 * tall) % tall
                if texture[v, u, 3] >= 128:
                    nearness[row, col] = near
                    for channel in range(3):
                        lit = of_a * light[a, channel] + of_b * light[b, channel] + of_c * light[c, channel]
                        picture[row, col, channel] = lit * to_linear[texture[v, u, channel]]
                    picture[row, col, 3] = 1.0
