"""A numba type for a 64-byte vector: 16 x float32 or 8 x float64, with the usual operators.

numba leaves loops this short unvectorised. LLVM lowers the type to whatever registers the CPU
has, so the same source serves AVX-512, AVX2 and NEON. A vector of one lane is a plain number to
LLVM, which can then vectorise the loop around it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

VECTOR_BITS = 512


class Vector(types.Type):
    def __init__(self, dtype: Any, width: int = 0) -> None:
        self.dtype = dtype
        self.width = width or VECTOR_BITS // dtype.bitwidth
        super().__init__(f"Vector({dtype} x {self.width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, get_llvm_type(element, vector.width))


def get_llvm_type(element: Any, width: int) -> Any:
    return ir.VectorType(element, width) if width > 1 else element


def as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """A vector as it is, or a scalar converted and repeated in every lane."""
    if isinstance(kind, Vector):
        return value
    scalar = context.cast(builder, value, kind, vector.dtype)
    if vector.width == 1:
        return scalar
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), vector.width)(None))


def _define(function: Any, emit: Callable[..., Any], *, gives_mask: bool = False) -> None:
    """Make `function` work on two vectors of one type, or on a vector and a scalar."""

    def infer_operand_type(left: Any, right: Any) -> Vector | None:
        vectors = {kind for kind in (left, right) if not isinstance(kind, types.Number)}
        return vectors.pop() if [type(kind) for kind in vectors] == [Vector] else None

    @type_callable(function)
    def _type(context: Any) -> Callable[..., Any]:
        def typer(left: Any, right: Any) -> Vector | None:
            vector = infer_operand_type(left, right)
            return Vector(types.boolean, vector.width) if vector and gives_mask else vector

        return typer

    @lower_builtin(function, Vector, Vector)
    @lower_builtin(function, Vector, types.Number)
    @lower_builtin(function, types.Number, Vector)
    def _lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = infer_operand_type(*signature.args)
        assert vector is not None
        pairs = zip(values, signature.args, strict=True)
        operands = [as_vector(context, builder, value, kind, vector) for value, kind in pairs]
        return emit(builder, isinstance(vector.dtype, types.Float), *operands)


def _make_instruction(on_floats: str, on_integers: str) -> Callable[..., Any]:
    return lambda builder, is_float, a, b: getattr(builder, on_floats if is_float else on_integers)(
        a, b
    )


def _make_comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, is_float, a, b: builder.fcmp_ordered(symbol, a, b)


def _make_extremum(symbol: str) -> Callable[..., Any]:
    return lambda builder, is_float, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def minimum(a: Any, b: Any) -> Any:
    """The smaller in each lane. Only kernels can call it."""
    raise NotImplementedError


def maximum(a: Any, b: Any) -> Any:
    """The larger in each lane. Only kernels can call it."""
    raise NotImplementedError


for _name, _on_floats, _on_integers in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", ""),
    ("and", "", "and_"),
    ("or", "", "or_"),
    ("lshift", "", "shl"),
    ("rshift", "", "lshr"),
]:
    _define(getattr(operator, f"__{_name}__"), _make_instruction(_on_floats, _on_integers))
    _define(getattr(operator, f"__i{_name}__"), _make_instruction(_on_floats, _on_integers))
_define(operator.lt, _make_comparison("<"), gives_mask=True)
_define(operator.gt, _make_comparison(">"), gives_mask=True)
_define(minimum, _make_extremum("<"))
_define(maximum, _make_extremum(">"))
