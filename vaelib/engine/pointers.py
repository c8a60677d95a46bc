"""What compiled kernels need and Python cannot say: use an address, call one, and share one."""

from typing import Any

from llvmlite import ir
from numba import extending, types

intrinsic: Any = extending.intrinsic  # It supplies the first argument itself.


@intrinsic
def pointer(typing: Any, address: Any, dtype: Any) -> tuple:
    """The numbers of type `dtype` that start at `address`."""
    result = types.CPointer(dtype.instance_type)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(result))

    return result(address, dtype), emit


@intrinsic
def call(typing: Any, address: Any, pointers: Any) -> tuple:
    """Call the function at `address` with a tuple of addresses."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        void = context.get_value_type(types.voidptr)
        callee = ir.FunctionType(ir.VoidType(), [void] * len(pointers))
        words = [builder.extract_value(args[1], k) for k in range(len(pointers))]
        builder.call(
            builder.inttoptr(args[0], callee.as_pointer()),
            [builder.inttoptr(word, void) for word in words],
        )
        return context.get_dummy_value()

    return types.void(address, pointers), emit


@intrinsic
def peek(typing: Any, address: Any) -> tuple:
    """Read an integer that another thread may be writing."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.inttoptr(args[0], ir.IntType(64).as_pointer())
        return builder.load_atomic(place, "seq_cst", 8)

    return types.int64(address), emit


@intrinsic
def swap(typing: Any, address: Any, expected: Any, new: Any) -> tuple:
    """Atomically replace an integer if it is the expected one, and say whether it was."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.inttoptr(args[0], ir.IntType(64).as_pointer())
        return builder.extract_value(builder.cmpxchg(place, args[1], args[2], "seq_cst"), 1)

    return types.boolean(types.int64, types.int64, types.int64), emit
