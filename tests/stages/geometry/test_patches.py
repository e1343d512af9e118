import numpy as np
import pytest
from scipy import ndimage

from pipeline.stages.geometry.patches import ACROSS_CORNERS, ACROSS_SIDES, patches
from pipeline.stages.geometry.water import TRIANGLE_EDGES


@pytest.mark.parametrize("structure", [ACROSS_SIDES, ACROSS_CORNERS, TRIANGLE_EDGES])
@pytest.mark.parametrize("share", [0, 0.1, 0.45, 0.6, 1])
@pytest.mark.parametrize("rows", [1, 4, 50])
def test_strips_give_the_patches_that_labelling_the_whole_gives(structure, share, rows):
    mask = np.random.default_rng(rows).random((41, 29)) < share
    mask[8:12], mask[20:24] = share > 0, share == 1
    labels = ndimage.label(mask, structure)[0]
    found = list(patches(np.split(mask, range(rows, 41, rows)), structure))
    names, sizes, on_edge, ends = (
        np.vstack([getattr(strip, name)[strip.labels] for strip in found])
        for name in ("names", "sizes", "on_edge", "ends")
    )
    assert not names[~mask].any()
    assert np.array_equal(np.unique(names[mask], return_inverse=True)[1] + 1, labels[mask])
    assert np.array_equal(sizes[mask], np.bincount(labels.ravel())[labels[mask]])
    assert np.array_equal(on_edge[mask], np.isin(labels[mask], np.r_[labels[[0, -1]].flat, labels[:, [0, -1]].flat]))
    lowest = np.array([0, *(part[0].stop for part in ndimage.find_objects(labels))])
    assert np.array_equal(ends[mask], np.minimum(-(-lowest[labels[mask]] // rows) * rows, 41))
