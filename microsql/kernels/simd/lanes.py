"""Vectors for kernels: each lane is a network, a particle, a setting or a test sample."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from microsql.kernels.jit import inline
from microsql.kernels.simd.lane_type import Vector, as_vector, get_llvm_type, maximum, minimum

__all__ = ["maximum", "minimum"]

SINGLES = 16
"""Lanes in a vector of float32."""
DOUBLES = 8
"""Lanes in a vector of float64."""

Lanes = Any
"""A vector, or an array of vectors. These exist only inside kernels."""


@intrinsic
def as_lanes(typing: Any, array: Any) -> Any:
    """View a C-ordered array whose last axis is one vector long as an array of vectors."""
    return _build_view(array, Vector(array.dtype), array)


@intrinsic
def as_lanes_like(typing: Any, array: Any, like: Any) -> Any:
    """`as_lanes`, for vectors as wide as `like`."""
    return _build_view(array, like, array, like)


def _build_view(array: Any, vector: Vector, *parameters: Any) -> Any:
    viewed = types.Array(vector, array.ndim - 1, "C", aligned=False)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        view = context.make_array(viewed)(context, builder)
        populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
            itemsize=context.get_constant(types.intp, vector.width * vector.dtype.bitwidth // 8),
            meminfo=source.meminfo,
        )
        context.nrt.incref(builder, viewed, view._getvalue())
        return view._getvalue()

    return (viewed(*parameters), emit) if array.layout == "C" else None


@intrinsic
def vector_of(typing: Any, numbers: Any) -> Any:
    """A tuple as a vector. A kernel is compiled for each length, so its caller picks the width."""
    vector = Vector(numbers.dtype, numbers.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stack_slot = cgutils.alloca_once_value(builder, values[0])
        kind = context.get_value_type(vector).as_pointer()
        return builder.load(builder.bitcast(stack_slot, kind), align=1)

    return vector(numbers), emit


@intrinsic
def width(typing: Any, vector: Any) -> Any:
    return types.intp(vector), lambda context, *_: context.get_constant(types.intp, vector.width)


@inline
def allocate_float32_vectors(shape: tuple[int, ...], like: Lanes) -> Lanes:
    """An array of float32 vectors as wide as `like`."""
    return as_lanes_like(np.zeros((*shape, width(like)), np.float32), like)


def _emit_address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    vector = context.get_value_type(Vector(array.dtype))
    return builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """The vector that begins `start` elements into a C-ordered array. Nothing checks its end."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_emit_address(context, builder, array, values), align=1)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _emit_address(context, builder, array, values), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def repeat(typing: Any, scalar: Any, like: Any) -> Any:
    """`scalar` in every lane of a vector of the same type as `like`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return as_vector(context, builder, values[0], scalar, like)

    return like(scalar, like), emit


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.dtype(vector, types.intp), emit


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes where `mask` holds. One of the two may be a scalar."""
    vector = chosen if isinstance(chosen, Vector) else other

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = as_vector(context, builder, values[1], chosen, vector)
        return builder.select(
            values[0], first, as_vector(context, builder, values[2], other, vector)
        )

    return vector(mask, chosen, other), emit


@intrinsic
def reinterpret(typing: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as another type, such as `np.int64`."""
    result = Vector(dtype.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(vector, dtype), emit


@intrinsic
def to_float32(typing: Any, vector: Any) -> Any:
    """Convert lanes of int32."""
    result = Vector(types.float32, vector.width)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(result))

    return result(vector), emit


def _call(builder: Any, name: str, vector: Vector, result: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    lanes = f"v{vector.width}" if vector.width > 1 else ""
    name = f"llvm.{name}.{lanes}f{vector.dtype.bitwidth}"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, operands, fastmath=["reassoc"])


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = context.get_constant(vector.dtype, -0.0)
        return _call(builder, "vector.reduce.fadd", vector, zero.type, zero, values[0])

    return vector.dtype(vector), emit


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "sqrt", vector, values[0].type, values[0])

    return vector(vector), emit


@intrinsic
def exp2(typing: Any, vector: Any) -> Any:
    """2 ** x to within a few roundings. The caller keeps x inside the type's exponent range."""
    bits = vector.dtype.bitwidth
    degree, mantissa = (5, 23) if bits == 32 else (11, 52)
    series = np.polynomial.Chebyshev.interpolate(np.exp2, degree, domain=[-0.5, 0.5])
    coefficients = series.convert(kind=np.polynomial.Polynomial).coef
    coefficients[0] = 1.0

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats = values[0].type
        integers = get_llvm_type(ir.IntType(bits), vector.width)
        whole = _call(builder, "rint", vector, floats, values[0])
        fraction = builder.fsub(values[0], whole)
        terms = [floats(float(c)) for c in coefficients]
        power = terms.pop()
        while terms:
            power = _call(builder, "fmuladd", vector, floats, power, fraction, terms.pop())
        # Adding to the exponent's bits multiplies by 2 ** whole.
        shift = builder.fptosi(whole, get_llvm_type(ir.IntType(32), vector.width))
        shift = builder.shl(builder.sext(shift, integers), integers(mantissa))
        return builder.bitcast(builder.add(builder.bitcast(power, integers), shift), floats)

    return vector(vector), emit
