"""The logistic function on vectors of float32."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from microsql.kernels.simd.lane_type import get_llvm_type
from microsql.kernels.simd.lanes import _call

# 2^f is (q + f) / (q - f) to 5e-7 for |f| <= 1/2, where q is this minimax even quadratic.
CONSTANT, CURVATURE = 2.885408123707067, 0.1152360649501128
SATURATED = 40.0
"""Beyond this power of two nothing changes, and products would become slow denormals."""
MANTISSA_BITS = 23


@intrinsic
def logistic(typing: Any, vector: Any) -> Any:
    """1 / (1 + exp(-x)). The power is a ratio, whose division is the logistic's own."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, integers = values[0].type, get_llvm_type(ir.IntType(32), vector.width)
        power = builder.fmul(values[0], floats(-math.log2(math.e)))
        for inside, limit in ((">", floats(-SATURATED)), ("<", floats(SATURATED))):
            power = builder.select(builder.fcmp_ordered(inside, power, limit), power, limit)
        whole = _call(builder, "rint", vector, floats, power)
        fraction = builder.fsub(power, whole)
        bend = builder.fmul(builder.fmul(fraction, floats(CURVATURE)), fraction)
        even = builder.fadd(bend, floats(CONSTANT))
        above, below = builder.fadd(even, fraction), builder.fsub(even, fraction)
        # Adding to the exponent's bits multiplies by 2 ** whole.
        shift = builder.shl(builder.fptosi(whole, integers), integers(MANTISSA_BITS))
        above = builder.bitcast(builder.add(builder.bitcast(above, integers), shift), floats)
        return builder.fdiv(below, builder.fadd(below, above))

    return vector(vector), emit
