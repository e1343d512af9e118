import numpy as np
import pytest

from pipeline import kernel


@pytest.mark.slow
def test_an_inner_kernel_serves_python_and_kernels_with_closures_and_records():
    @kernel(allocates=False, inner=True, cache=False)
    def twice(value):
        return 2 * value

    @kernel(allocates=False, cache=False)
    def total(rows):
        found = 0.0

        def weighed(i):
            return twice(rows[i]["count"]) * twice(rows["weight"][i])

        for i in range(len(rows)):
            found += weighed(i)
        return found

    assert twice(3) == 6
    assert total(np.array([(1, 0.5), (3, 0.25)], [("count", "i8"), ("weight", "f8")])) == 5.0
