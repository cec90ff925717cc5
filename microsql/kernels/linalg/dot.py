"""The dot product of short vectors, for which a call to BLAS costs more than the sum."""

from microsql.arrays import Floats
from microsql.kernels.jit import inline


@inline
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
