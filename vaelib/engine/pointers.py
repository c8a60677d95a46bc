"""Two things that compiled kernels need and Python cannot say: use an address, and call one."""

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
