"""Seeded random graphs, with their gradients, in the compiler and in the graph library itself.

For a long run: python tests/engine/random_graphs.py FIRST_SEED COUNT
"""

import sys

import numpy as np

from vaelib.engine import Step, T, cpu, grad, stop_gradient, symbol
from vaelib.engine.compiler import code, crew, jobs, plan, products
from vaelib.engine.cpu import CpuLoop
from vaelib.engine.functions import link, on_numpy
from vaelib.engine.library import library

SIZES = [1, 2, 2, 3, 3, 4, 5, 7, 16, 17, 33, 70]
MOST = 6000
UNARY = [
    T.tanh, T.sigmoid, T.softplus, T.sin, T.cos, T.erf, T.square, abs, lambda a: -a,
    lambda a: T.exp(T.tanh(a)), lambda a: T.expm1(T.sin(a)), lambda a: T.log(1 + a**2),
    lambda a: T.sqrt(a * a + 0.5), lambda a: T.gammaln(2 + T.tanh(a)),
    lambda a: T.clip(a, -0.31, 0.43),
    lambda a: (1.5 + T.sin(a)) ** 1.7, lambda a: T.tanh(a) ** 3, lambda a: T.log(T.sigmoid(a)),
    lambda a: T.log(1 - T.sigmoid(T.tanh(a))), lambda a: T.switch(T.isnan(a), 0, a),
    lambda a: a * ((a > 0.11) & ~(a > 0.93)), lambda a: a + stop_gradient(T.sin(a)),
    lambda a: 1 / (1 + T.exp(-T.tanh(a))), lambda a: a + T.cast(T.tanh(a) * 2.3, "int32"),
]  # fmt: skip
BINARY = [
    T.add, T.sub, T.mul, lambda a, b: a / (1 + b * b), lambda a, b: T.maximum(a, b + 0.013),
    lambda a, b: T.minimum(a, b - 0.017), lambda a, b: T.switch(a < b + 0.019, a, b * b),
    lambda a, b: T.logaddexp(T.tanh(a), T.tanh(b)),
]  # fmt: skip


class Graph:
    """Grows a graph one operation at a time, and knows each tensor's shape."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.symbols, self.values, self.pool = {}, {}, []
        self.pool.append(self.leaf([self.size() for _ in range(self.rng.integers(1, 5))]))
        moves = [name for name in dir(self) if name.startswith("grow_")] + ["grow_product"] * 2
        for _ in range(self.rng.integers(2, 9)):
            x, shape = self.pool[-1] if self.rng.random() < 0.7 else self.choose(self.pool)
            if not shape:
                x, shape = x.dimshuffle("x"), (1,)
            y, shape = getattr(self, self.choose(moves))(x, shape)
            if 0 < np.prod(shape) <= MOST and len(shape) <= 4:
                self.pool.append((y, tuple(shape)))

    def choose(self, options):
        return options[self.rng.integers(len(options))]

    def size(self):
        return self.choose(SIZES)

    def axes(self, shape):
        count = self.rng.integers(1, len(shape) + 1)
        return sorted(self.rng.permutation(len(shape))[:count].tolist())

    def leaf(self, shape, exact=False):
        shape = list(shape)
        while np.prod(shape) > MOST and not exact:
            shape[np.argmax(shape)] = 3
        name = f"v{len(self.symbols)}"
        self.symbols[name] = symbol(name, len(shape), "float64")
        self.values[name] = self.rng.normal(size=shape).astype("float32").astype(float)
        return self.symbols[name], tuple(shape)

    def partner(self, shape):
        """Something of this shape: an earlier tensor, a constant or a new input."""
        same = [x for x, s in self.pool if s == tuple(shape)]
        if same and self.rng.random() < 0.6:
            return self.choose(same)
        if self.rng.random() < 0.2:
            return T.constant(self.rng.normal(size=shape))
        return self.leaf(shape, exact=True)[0]

    def grow_unary(self, x, shape):
        return self.choose(UNARY)(x), shape

    def grow_binary(self, x, shape):
        kept = [k for k in range(len(shape)) if self.rng.random() < 0.7]
        pattern = [kept.index(k) if k in kept else "x" for k in range(len(shape))]
        other = self.partner([shape[k] for k in kept]).dimshuffle(pattern)
        return self.choose(BINARY)(*[x, other][:: self.choose([1, -1])]), shape

    def grow_outer(self, x, shape):
        axis, n = self.rng.integers(len(shape) + 1), self.size()
        pattern = [0 if k == axis else "x" for k in range(len(shape) + 1)]
        y = self.choose(BINARY)(T.shape_padaxis(x, axis), self.partner([n]).dimshuffle(pattern))
        return y, (*shape[:axis], n, *shape[axis:])

    def grow_reduction(self, x, shape):
        axes, keep = self.axes(shape), bool(self.rng.integers(2))
        reduce = self.choose([T.sum, T.mean, T.max, T.min, T.logsumexp])
        y = reduce(T.tanh(x / 9) * 9 if reduce is T.logsumexp else x, axis=axes, keepdims=keep)
        return y, np.zeros(shape).sum(tuple(axes), keepdims=keep).shape

    def grow_softmax(self, x, shape):
        soft = self.choose([T.softmax, T.log_softmax])
        return soft(T.tanh(x / 9) * 9, axis=self.axes(shape)[0]), shape

    def grow_product(self, x, shape):
        n, k = self.size(), shape[-1]
        match self.rng.integers(6):
            case 0:
                return self.choose([T.dot, T.matmul])(x, self.partner([k])), shape[:-1]
            case 1 if len(shape) <= 2:
                return T.dot(self.partner([n, shape[0]]), x) / shape[0], (n, *shape[1:])
            case 2 if len(shape) == 3:
                return x @ self.partner([shape[0], k, 2]) / k, (*shape[:2], 2)
            case 3:
                return x @ self.partner([n, k]).T / k, (*shape[:-1], n)
        return self.choose([T.dot, T.matmul])(x, self.partner([k, n])) / k, (*shape[:-1], n)

    def index(self, shape):
        def entry(n):
            start = int(self.rng.integers(-n, n))
            return self.choose([
                slice(None), slice(None), start, slice(start, None), slice(None, start % n + 1),
                slice(None, None, self.choose([-1, 2, -2])),
            ])  # fmt: skip

        if self.rng.random() < 0.5:
            return tuple(map(entry, shape))
        axes, count = self.axes(shape)[:2], self.size()
        picks = {k: self.rng.integers(-shape[k], shape[k], count) for k in axes}
        return tuple(picks.get(k, slice(None)) for k in range(len(shape)))

    def grow_subscript(self, x, shape):
        index = self.index(shape)
        return x[index], np.zeros(shape)[index].shape

    def grow_increment(self, x, shape):
        index = tuple(slice(self.rng.integers(n), None) for n in shape)
        change = self.choose([T.inc_subtensor, T.set_subtensor])
        return change(x[index], self.partner(np.zeros(shape)[index].shape)), shape

    def grow_join(self, x, shape):
        axis, n = self.axes(shape)[0], self.size()
        other = (*shape[:axis], n, *shape[axis + 1 :])
        part = T.zeros(other, "float64") if self.rng.random() < 0.3 else self.partner(other)
        y = T.concatenate([x, part, x][: self.choose([2, 3])], axis)
        copies = len([v for v in y.owner.inputs if v.ndim]) - 1
        return y, (*shape[:axis], copies * shape[axis] + n, *shape[axis + 1 :])

    def grow_transpose(self, x, shape):
        order = self.rng.permutation(len(shape)).tolist()
        return x.dimshuffle(order), [shape[k] for k in order]

    def grow_reshape(self, x, shape):
        k = self.rng.integers(len(shape))
        new = self.choose([(*shape[:k], -1), (-1, *shape[k + 1 :]), shape[::-1], (*shape, 1)])
        return x.reshape(new), np.zeros(shape).reshape(new).shape

    def grow_repeat(self, x, shape):
        axis, times = self.axes(shape)[0], self.choose([1, 2, 5])
        counts = [times if k == axis else 1 for k in range(len(shape))]
        y = T.repeat(x, times, axis) if self.rng.random() < 0.5 else T.tile(x, counts)
        return y, np.multiply(shape, counts).tolist()

    def grow_nearest(self, x, shape):
        axis = self.axes(shape)[0]
        labels = T.argmax(x + self.rng.normal(size=shape), axis=axis)
        if len(shape) == 2 and axis == 1 and self.rng.random() < 0.5:
            return x[T.arange(x.shape[0]), labels], shape[:1]
        return self.partner([shape[axis], 3])[labels], (*shape[:axis], *shape[axis + 1 :], 3)


def compare(seed):
    """Raises if they differ. Gives False if the library itself cannot evaluate the graph."""
    try:
        graph = Graph(seed)
        y, shape = graph.pool[-1]
        cost = T.sum(y * graph.rng.normal(size=shape)) + T.mean(T.tanh(graph.choose(graph.pool)[0]))
        inputs, ignore = [*graph.symbols.values()], {"disconnected_inputs": "ignore"}
        plain = link("py", inputs, on_numpy([y, *library.grad(cost, inputs, **ignore)]))
        expected = plain(*graph.values.values())
    except (ValueError, TypeError, IndexError, AssertionError, NotImplementedError):
        return False
    slopes = dict(zip(graph.symbols, grad(cost, inputs, **ignore), strict=True))
    dtype = ("float64", "float32")[seed % 4 == 0]
    loop = CpuLoop(Step(dtype, graph.symbols, {}, slopes, [y]), {})
    updated, [found], _ = loop.run(graph.values, {}, np.ones(1, int))
    tolerance = 1e-9 if dtype == "float64" else 1e-3
    for ours, theirs in zip([found.reshape(shape), *updated.values()], expected, strict=True):
        assert ours.shape == theirs.shape
        slack = tolerance * max(1, abs(theirs).max())
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=slack, err_msg=f"seed {seed}")
    return True


def narrow(patch, vector_bytes):
    """Write kernels as for a processor with narrower vectors and fewer registers."""
    patch(code, "VECTOR_BYTES", vector_bytes)
    patch(products, "TALLEST", 2 if vector_bytes == 32 else 4)
    code.compiled.cache_clear()


def share_everything(patch, threads):
    patch(crew, "size", lambda: threads)
    patch(plan, "SMALL_STEP", 0)
    patch(jobs, "SHARE", 1)
    patch(cpu, "_idle", {})
    patch(products, "CACHED", 0)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    tally = {"agree": 0, "the library failed": 0, "refused": 0, "DIFFER": 0}
    for seed in range(first, first + count):
        if seed % 500 == 0:
            narrow(setattr, [64, 32, 64, 16][seed // 500 % 4])
            print(seed, tally, flush=True)
        share_everything(setattr, 3 if seed % 3 == 0 else 1)
        try:
            tally["agree" if compare(seed) else "the library failed"] += 1
        except Exception as error:
            tally["refused" if type(error) is NotImplementedError else "DIFFER"] += 1
            print(seed, repr(error)[:300], flush=True)
    print(tally)
    sys.exit(tally["DIFFER"] > 0)
