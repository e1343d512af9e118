"""A binary heap on two arrays that the caller owns."""

import numpy as np

from pipeline import kernel


@kernel(error_model="numpy", allocates=False, inner=True)
def push(keys: np.ndarray, values: np.ndarray, size: int, key: float, value: int) -> int:
    """Returns the new size. A full heap drops the entry."""
    if size == len(keys):
        return size
    i = np.uint32(size)  # unsigned, to index quickly
    while i > 0:
        parent = np.uint32((i - 1) >> 1)
        if keys[parent] <= key:
            break
        keys[i], values[i] = keys[parent], values[parent]
        i = parent
    keys[i], values[i] = key, value
    return size + 1


@kernel(error_model="numpy", allocates=False, inner=True)
def pop(keys: np.ndarray, values: np.ndarray, size: int) -> int:
    """Remove the least entry, which the caller has read at index 0. Returns the new size."""
    size -= 1
    key, value = keys[size], values[size]
    i, child = np.uint32(0), np.uint32(1)
    while child < size:
        child = np.uint32(child + (keys[child + 1] < keys[child]))
        if keys[child] >= key:
            break
        keys[i], values[i] = keys[child], values[child]
        i, child = child, np.uint32(2 * child + 1)
    keys[i], values[i] = key, value
    return size
