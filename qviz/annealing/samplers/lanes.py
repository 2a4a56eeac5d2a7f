"""A Numba type that holds one float32 for each of 32 reads, in vector registers.

LLVM's loop vectoriser keeps no sum in registers across a sparse row and cannot test all reads at once.
The generic vector instructions below can, and LLVM lowers them to whatever the CPU has: AVX-512, AVX2,
SSE or NEON. Numba's cache does not see this file: after editing it, touch loops.py.
"""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic
"""Untyped, because callers do not pass the typing context that an intrinsic is defined with."""

WIDTH = 32
LARGEST_DRAW = 21.5
"""No value of `exponential` exceeds this, which is ln 2³¹ rounded up."""

_CHOSEN = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = binding.get_host_cpu_features().flatten() if _CHOSEN is None else _CHOSEN
NARROW = "+avx512f" not in _FEATURES
"""Whether the processor that Numba compiles for needs more than two registers for the lanes."""

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(ir.IntType(32), WIDTH)
# log₂(1 + x) on [0, 1), highest power first, to within 3e-6.
_LOG2 = (-0.02578908, 0.12146412, -0.27733282, 0.45715415, -0.71803282, 1.44253473, 0.0)


class Lanes(types.Type):
    pass


lanes = Lanes("Lanes")


@extending.register_model(Lanes)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _FLOATS)


def _define(function: Any, instruction: str) -> None:
    extending.type_callable(function)(lambda context: lambda a, b: lanes if a == b == lanes else None)
    extending.lower_builtin(function, Lanes, Lanes)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args, flags=["contract"])
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _broadcast(builder: Any, scalar: Any, kind: ir.VectorType) -> Any:
    first = builder.insert_element(kind(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _row(context: Any, builder: Any, signature: Any, args: Any, kind: ir.VectorType = _FLOATS) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, kind.as_pointer()), [args[1]], source_etype=kind)


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """Return a row of a C-ordered float32 array that is WIDTH wide."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row(context, builder, signature, args), align=4, typ=_FLOATS)

    return lanes(array, types.int64), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row(context, builder, signature, args), align=4)

    return types.void(array, types.int64, lanes), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """Return `value` in every lane."""
    return lanes(types.float32), lambda context, builder, _, args: _broadcast(builder, args[0], _FLOATS)


@intrinsic
def any_less(typing: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(WIDTH))
        return cgutils.is_not_null(builder, mask)

    return types.boolean(lanes, lanes), emit


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args[:2]), *args[2:])

    return lanes(lanes, lanes, lanes, lanes), emit


@intrinsic
def exponential(typing: Any, keys: Any, row: Any, step: Any) -> Any:
    """Return −ln u in each lane, for a uniform u that is a hash of that lane's key and of `step`.

    Having no state, a read's stream is the same whichever draws its neighbours made the kernel skip.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def stir(x: Any, shift: int, factor: int) -> Any:
            return builder.mul(builder.xor(x, builder.lshr(x, x.type(shift))), x.type(factor))

        # SplitMix64 scrambles the step, and a 32-bit hash then joins it to each lane's key.
        step = builder.mul(args[2], args[2].type(0x9E3779B97F4A7C15))
        step = stir(stir(step, 30, 0xBF58476D1CE4E5B9), 27, 0x94D049BB133111EB)
        step = builder.trunc(builder.lshr(step, step.type(32)), ir.IntType(32))
        x = builder.load(_row(context, builder, signature, args, _INTS), align=4, typ=_INTS)
        x = stir(stir(builder.xor(x, _broadcast(builder, step, _INTS)), 16, 0x7FEB352D), 15, 0x846CA68B)
        # As a float, 31 of those bits give log₂ u as the exponent plus a polynomial in the fraction.
        x = builder.bitcast(builder.sitofp(builder.or_(builder.lshr(x, _INTS(1)), _INTS(1)), _FLOATS), _INTS)
        exponent = builder.sitofp(builder.sub(builder.lshr(x, _INTS(23)), _INTS(127 + 31)), _FLOATS)
        fraction = builder.fmul(builder.sitofp(builder.and_(x, _INTS(2**23 - 1)), _FLOATS), _FLOATS(2.0**-23))
        total = _FLOATS(_LOG2[0])
        for coefficient in _LOG2[1:]:
            product = builder.fmul(total, fraction, flags=["contract"])
            total = builder.fadd(product, _FLOATS(coefficient), flags=["contract"])
        return builder.fmul(builder.fadd(exponent, total), _FLOATS(-0.6931471805599453))

    return lanes(keys, types.int64, types.int64), emit
