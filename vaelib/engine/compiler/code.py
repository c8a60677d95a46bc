"""Write a kernel in Python and have LLVM compile it, which takes a few milliseconds.

A kernel's Python runs once. Its arithmetic on `Term`s computes nothing: it records instructions.
"""

import functools
import operator
import os
import struct
import threading
from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, c_void_p
from typing import Any

import numpy as np
from llvmlite import binding, ir

binding.initialize_native_target()
binding.initialize_native_asmprinter()
try:
    _FEATURES = binding.get_host_cpu_features()
except RuntimeError:  # Older LLVMs cannot list an Apple processor's. Its name says enough.
    _FEATURES = binding.FeatureMap()
VECTOR_BYTES = 64 if _FEATURES.get("avx512f") else 32 if _FEATURES.get("avx") else 16
REGISTERS = 16 if "sse" in _FEATURES and VECTOR_BYTES < 64 else 32
WORD, INDEX = ir.IntType(64), ir.IntType(32)

_compiling = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child must not inherit a lock that nobody will release.
    _free = _compiling.release
    os.register_at_fork(before=_compiling.acquire, after_in_parent=_free, after_in_child=_free)


def lanes(dtype: str) -> int:
    """How many numbers the processor works on at once."""
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def _arithmetic(name: str, swap: bool = False) -> Callable:
    def method(a: "Term", other: Any) -> "Term":
        operands = (a.like(other).ir, a.ir) if swap else (a.ir, a.like(other).ir)
        if a.is_real:  # A product and a sum may become one instruction. Nothing is reordered.
            return a.new(getattr(a.builder, f"f{name}")(*operands, flags=["contract"]))
        return a.new(getattr(a.builder, name)(*operands))

    return method


def _comparison(sign: str) -> Callable:
    def method(a: "Term", other: Any) -> "Term":
        real = a.builder.fcmp_unordered if sign == "!=" else a.builder.fcmp_ordered
        return a.new((real if a.is_real else a.builder.icmp_signed)(sign, a.ir, a.like(other).ir))

    return method


class Term:
    """A value in a kernel: a word (a count or an address), a number, or a vector of either."""

    def __init__(self, code: "Code", value: Any) -> None:
        self.code, self.builder, self.ir = code, code.builder, value
        self.is_real = not isinstance(getattr(value.type, "element", value.type), ir.IntType)

    def new(self, value: Any) -> "Term":
        return Term(self.code, value)

    def like(self, other: Any) -> "Term":
        return other if isinstance(other, Term) else self.new(ir.Constant(self.ir.type, other))

    def bits(self) -> "Term":
        """The same bits, as integers if they were numbers and as numbers if not."""
        other = self.code.integers if self.is_real else self.code.vector
        return self.new(self.builder.bitcast(self.ir, other))

    def lane(self, index: Any) -> "Term":
        return self.new(self.builder.extract_element(self.ir, self.code.word(index).ir))

    def __getitem__(self, index: Any) -> "Term":
        """A word from the list of words at this address."""
        return self.code.load(self + index * 8, WORD)

    def __setitem__(self, index: Any, word: Any) -> None:
        self.code.store(self + index * 8, self.like(word))

    def __neg__(self) -> "Term":
        return -0.0 - self

    def __abs__(self) -> "Term":
        return self.code.intrinsic("fabs", self)

    __add__ = __radd__ = _arithmetic("add")
    __mul__ = __rmul__ = _arithmetic("mul")
    __sub__, __rsub__ = _arithmetic("sub"), _arithmetic("sub", swap=True)
    __truediv__, __rtruediv__ = _arithmetic("div"), _arithmetic("div", swap=True)
    __and__, __or__ = _arithmetic("and_"), _arithmetic("or_")
    __lshift__, __rshift__ = _arithmetic("shl"), _arithmetic("ashr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _comparison("=="), _comparison("!=")


def where(condition: Term, yes: Any, no: Any) -> Term:
    """Lane by lane. Two plain numbers stand for vectors."""
    model = next((x for x in (yes, no) if isinstance(x, Term)), condition.code.number(0))
    return model.new(model.builder.select(condition.ir, model.like(yes).ir, model.like(no).ir))


class Code:
    """A function that is being written. Its one argument is the address of a list of words."""

    def __init__(self, dtype: str) -> None:
        self.limits = np.finfo(dtype)
        self.size, self.lanes = self.limits.bits // 8, lanes(dtype)
        self.real = ir.FloatType() if self.size == 4 else ir.DoubleType()
        self.vector = ir.VectorType(self.real, self.lanes)
        self.integers = ir.VectorType(ir.IntType(self.limits.bits), self.lanes)
        self.module = ir.Module()
        function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), [WORD]), "kernel")
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.args = Term(self, function.args[0])

    def arguments(self, count: int) -> list[Term]:
        return [self.args[k] for k in range(count)]

    def word(self, value: Any) -> Term:
        return self.args.like(value)

    def number(self, value: float) -> Term:
        return Term(self, ir.Constant(self.vector, float(value)))

    def pointer(self, address: Term, kind: Any) -> Any:
        return self.builder.inttoptr(address.ir, kind.as_pointer())

    def load(self, address: Term, kind: Any = None) -> Term:
        """By default a whole vector. Every buffer has room after it, so that this is safe."""
        pointer = self.pointer(address, kind or self.vector)
        return Term(self, self.builder.load(pointer, align=self.size))

    def spread(self, x: Term) -> Term:
        """One value in every lane."""
        vector = ir.Constant(ir.VectorType(x.ir.type, self.lanes), ir.Undefined)
        first = x.new(self.builder.insert_element(vector, x.ir, INDEX(0)))
        return self.shuffle(first, first, [0] * self.lanes)

    def load_one(self, address: Term) -> Term:
        return self.spread(self.load(address, self.real))

    def store(self, address: Term, x: Term, mask: Term | None = None) -> None:
        pointer = self.pointer(address, x.ir.type)
        if mask is None:
            self.builder.store(x.ir, pointer, align=self.size)
        else:
            args = [x.ir, pointer, INDEX(self.size), mask.ir]
            self._declared("masked.store.{0}.p0{0}", ir.VoidType(), args)

    def prefetch(self, address: Term) -> None:
        """Have this memory on its way to the cache. Any address is safe."""
        how = INDEX(0), INDEX(3), INDEX(1)  # To be read, from the nearest cache, as data.
        self._declared("prefetch.p0i8", ir.VoidType(), [self.pointer(address, ir.IntType(8)), *how])

    def first(self, count: Term) -> Term:
        """A mask of the first `count` lanes."""
        places = ir.Constant(ir.VectorType(INDEX, self.lanes), list(range(self.lanes)))
        return Term(self, places) < self.spread(count.new(self.builder.trunc(count.ir, INDEX)))

    def shuffle(self, a: Term, b: Term, picks: Sequence[int]) -> Term:
        mask = ir.Constant(ir.VectorType(INDEX, len(picks)), list(picks))
        return a.new(self.builder.shuffle_vector(a.ir, b.ir, mask))

    def unzip(self, a: Term, b: Term) -> list[Term]:
        """The even lanes of both, and the odd lanes."""
        return [self.shuffle(a, b, range(start, 2 * self.lanes, 2)) for start in (0, 1)]

    def totals(self, vectors: list[Term], join: Callable = operator.add) -> list[Term]:
        """Each vector's lanes joined into one number. Doing many at once shares the shuffles."""
        count = len(vectors)
        for _ in range(self.lanes.bit_length() - 1):
            pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
            vectors = [join(*self.unzip(a, b)) for a, b in pairs]
        return [vectors[k // self.lanes].lane(k % self.lanes) for k in range(count)]

    def intrinsic(self, name: str, x: Term) -> Term:
        return x.new(self._declared(name + ".{0}", self.vector, [x.ir]))

    def _declared(self, pattern: str, result: Any, args: list) -> Any:
        name = "llvm." + pattern.format(f"v{self.lanes}f{self.limits.bits}")
        kind = ir.FunctionType(result, [arg.type for arg in args])
        function = self.module.globals.get(name) or ir.Function(self.module, kind, name)
        return self.builder.call(function, args)

    def call(self, address: Any, *args: Term, result: Any = None) -> Any:
        kind = ir.FunctionType(result or ir.VoidType(), [arg.ir.type for arg in args])
        return self.builder.call(self.pointer(self.word(address), kind), [arg.ir for arg in args])

    def when(self, condition: Term) -> Any:
        return self.builder.if_then(condition.ir)

    def either(self, condition: Term) -> Any:
        return self.builder.if_else(condition.ir)

    def until(self, done: Callable, body: Callable, *carried: Term) -> list[Term]:
        """Repeat `carried = body(*carried)` for as long as `done(*carried)` is false."""
        builder, before = self.builder, self.builder.block
        head, inside, after = (builder.append_basic_block() for _ in range(3))
        builder.branch(head)
        builder.position_at_end(head)
        now = [x.new(builder.phi(x.ir.type)) for x in carried]
        builder.cbranch(done(*now).ir, after, inside)
        builder.position_at_end(inside)
        for phi, start, following in zip(now, carried, body(*now), strict=True):
            phi.ir.add_incoming(start.ir, before)
            phi.ir.add_incoming(following.ir, builder.block)
        builder.branch(head)
        builder.position_at_end(after)
        return now

    def repeat(self, stop: Term, body: Callable, *carried: Term, step: int = 1) -> list[Term]:
        """For i in range(0, stop, step): carried = body(i, *carried)."""

        def turn(i: Term, *values: Term) -> list[Term]:
            results = body(i, *values) or []
            return [i + step, *results]

        return self.until(lambda i, *_: i >= stop, turn, self.word(0), *carried)[1:]


class Kernel:
    """Machine code, which lasts as long as this object."""

    def __init__(self, module: Any) -> None:
        with _compiling:
            machine = binding.Target.from_triple(
                binding.get_process_triple()
            ).create_target_machine(
                binding.get_host_cpu_name(), _FEATURES.flatten(), opt=1, jit=True
            )
            self._owner = binding.create_mcjit_compiler(
                binding.parse_assembly(str(module)), machine
            )
            self._owner.finalize_object()
            self.address: int = self._owner.get_function_address("kernel")
        self._function = CFUNCTYPE(None, c_void_p)(self.address)

    def __call__(self, *words: int, more: bytes = b"") -> None:
        self._function(struct.pack(f"{len(words)}q", *words) + more)


@functools.lru_cache(maxsize=512)
def compiled(write: Callable, dtype: str, *form: Any) -> Kernel:
    """The kernel that `write(code, *form)` writes. No size or constant is part of a form."""
    code = Code(dtype)
    write(code, *form)
    code.builder.ret_void()
    return Kernel(code.module)
