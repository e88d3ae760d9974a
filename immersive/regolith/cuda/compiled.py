"""numba-cuda's decorators, and loads and stores of 16 bytes, which it would split in four."""

from typing import Any

from llvmlite import ir
from numba import cuda

from immersive.regolith.cuda.support import SIMULATED

kernel = cuda.jit
device = cuda.jit(device=True)


def _quad_at(context: Any, builder: Any, kind: Any, row: Any, at: Any) -> tuple[Any, Any]:
    vector = ir.VectorType(context.get_data_type(kind.dtype), 4)
    first = builder.gep(context.make_array(kind)(context, builder, row).data, [at])
    return builder.bitcast(first, vector.as_pointer()), vector


if SIMULATED:

    def quad(row: Any, at: int) -> Any:
        return row[at], row[at + 1], row[at + 2], row[at + 3]

    def put_quad(row: Any, at: int, values: Any) -> None:
        row[at], row[at + 1], row[at + 2], row[at + 3] = values

else:
    from numba.cuda import types
    from numba.cuda.extending import intrinsic

    _LANES = [ir.Constant(ir.IntType(32), lane) for lane in range(4)]

    @intrinsic
    def _quad(typing: Any, row: Any, at: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            values = builder.load(_quad_at(context, builder, row, *given)[0], align=16)
            lanes = [builder.extract_element(values, lane) for lane in _LANES]
            return context.make_tuple(builder, signature.return_type, lanes)

        return types.UniTuple(row.dtype, 4)(row, types.int64), build

    @intrinsic
    def _put_quad(typing: Any, row: Any, at: Any, values: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            pointer, vector = _quad_at(context, builder, row, *given[:2])
            packed = ir.Constant(vector, ir.Undefined)
            for k, lane in enumerate(_LANES):
                packed = builder.insert_element(packed, builder.extract_value(given[2], k), lane)
            builder.store(packed, pointer, align=16)
            return context.get_dummy_value()

        return types.void(row, types.int64, types.UniTuple(row.dtype, 4)), build

    quad, put_quad = _quad, _put_quad
