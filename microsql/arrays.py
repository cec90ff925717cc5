"""The array types that cross module boundaries."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def as_kernel_array(x: Floats) -> Floats:
    """C-ordered and writable, as any other layout compiles a kernel again. It may be `x` itself."""
    return np.require(x, requirements=["C", "W"])


def encode_one_hot(codes: Ints, count: int = 0) -> Floats:
    """A row for each code, with 1 in that code's column. There are at least `count` columns."""
    return np.eye(max(count, codes.max() + 1))[codes]
