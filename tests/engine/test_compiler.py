"""The compiler alone, with no slow loop to fall back on, against NumPy, SciPy and the library."""

import numpy as np
import pytest
import random_graphs
from scipy import special

from vaelib import minimise
from vaelib.engine import (
    Query,
    ShapeError,
    SlowGraphWarning,
    Step,
    T,
    cpu,
    function,
    grad,
    make_loop,
    plain,
    shared,
    symbol,
)  # fmt: skip
from vaelib.engine.compiler.code import compiled
from vaelib.engine.cpu import CpuLoop

RNG = np.random.default_rng(0)
ONCE = np.ones(1, int)


def run(formula, *arrays, dtype="float32", loop=CpuLoop):
    held = {name: np.asarray(array) for name, array in zip("abc", arrays, strict=False)}
    kinds = {name: dtype if x.dtype.kind == "f" else "int64" for name, x in held.items()}
    inputs = {name: symbol(name, x.ndim, kinds[name]) for name, x in held.items()}
    step = Step(dtype, inputs, {}, {}, [formula(*inputs.values())])
    return loop(step, {}).run(held, {}, ONCE).outputs[0]


@pytest.mark.parametrize(("first", "vector_bytes"), [(0, 16), (40, 32), (80, 64)])
def test_random_graphs_and_their_gradients_match_the_library(first, vector_bytes, monkeypatch):
    random_graphs.share_everything(monkeypatch.setattr, threads=1 if first == 40 else 3)
    random_graphs.narrow(monkeypatch.setattr, vector_bytes)
    try:
        assert sum(map(random_graphs.compare, range(first, first + 40))) >= 38
    finally:
        compiled.cache_clear()


def test_a_sum_over_one_axis_of_three():
    x = np.arange(24.0).reshape(2, 3, 4)
    for axis in range(3):
        assert np.array_equal(run(lambda a, k=axis: a.sum(k) ** 2, x), x.sum(axis) ** 2)


@pytest.mark.parametrize("shape", [(), (1,), (3,), (40,), (2, 20), (3, 1, 2), (2, 3, 4)])
def test_outputs_of_any_shape_are_joined_along_their_first_axis(shape):
    table, x = (
        RNG.normal(size=(50, *shape)).astype("float32"),
        symbol("x", 1 + len(shape), "float32"),
    )
    rows, sizes = RNG.integers(50, size=62), np.array([40, 1, 17, 4])
    loop = CpuLoop(Step("float32", {}, {"x": x}, {}, [2 * x, x.max(axis=0), x]), {"x": table})
    double, highest, same = loop.run({}, {"x": rows}, sizes).outputs
    assert np.array_equal(double, 2 * table[rows]) and np.array_equal(same, table[rows])
    expected = [np.atleast_1d(part.max(axis=0)) for part in np.split(same, sizes.cumsum()[:-1])]
    assert np.array_equal(highest, np.concatenate(expected))


@pytest.mark.parametrize(
    "update",
    [
        lambda a, b: (a, a), lambda a, b: (b, a), lambda a, b: (a + b, a + b),
        lambda a, b: (a.T, a[::-1] * b), lambda a, b: (a @ b / 9, a - b.sum(axis=0) / 9),
        lambda a, b: (a * 2, b + (a * 2).sum() / 99 + a),
    ],
)  # fmt: skip
def test_every_update_sees_the_old_values(update):
    held = dict(zip("ab", RNG.normal(size=(2, 40, 40)), strict=True))
    inputs = {name: symbol(name, 2, "float64") for name in held}
    step = Step("float64", inputs, {}, dict(zip("ab", update(*inputs.values()), strict=True)), [])
    updated = CpuLoop(step, {}).run(held, {}, np.ones(3, int)).updated
    expected = update(*update(*update(*held.values())))
    np.testing.assert_allclose([*updated.values()], expected, atol=1e-10)


@pytest.mark.parametrize(
    ("m", "k", "n"), [(100, 784, 50), (1, 300, 70), (70, 2500, 3), (33, 2, 49)]
)
def test_products_of_every_build(m, k, n):
    a, b = RNG.normal(size=(m, k)), RNG.normal(size=(k, n))
    for found in (
        run(lambda a, b: a @ b, a, b), run(lambda a, b: a.T @ b, a.T, b),
        run(lambda a, b: a @ b.T, a, b.T), run(lambda a, b: a.T @ b.T, a.T, b.T),
    ):  # fmt: skip
        np.testing.assert_allclose(found, a @ b, atol=1e-3)


def test_a_nan_stays_in_its_own_row():
    a, b = np.ones((37, 37)), np.ones((37, 5))
    a[:, 3], expected = np.nan, np.full((37, 5), 37.0)
    expected[3] = np.nan
    np.testing.assert_array_equal(run(lambda a, b: a.T @ b, a, b), expected)
    np.testing.assert_array_equal(run(lambda a: a.max(axis=0), a), expected[:, 0] / 37)


@pytest.mark.parametrize(
    ("formula", "shapes", "words"),
    [
        (lambda a, b: a * b, [(2, 3), (3, 2)], r"a, of shape \(2, 3\) and b, of shape \(3, 2\)"),
        (lambda a, b: T.tanh(a) @ b, [(2, 3), (2, 3)], r"made from a, of shape \(2, 3\).*columns"),
        (lambda a, b: a + b, [(2, 3), (4,)], r"b, of shape \(4,\)"),
        (lambda a, b: a * b[:, :1], [(2, 3), (2, 3)], r"x\[:, 0, None\]"),
        (lambda a, b: T.concatenate([a, b], 1), [(2, 3), (4, 3)], "must match"),
        (lambda a, b: a.reshape((4, -1)), [(2, 3), ()], "size 6"),
        (lambda a, b: a[:, None] * b, [(20_000,), (20_000,)], "limit is 250,000,000"),
        (lambda a, b: a[:, [0, 3]], [(2, 3), ()], "index 3"),
    ],
)
def test_shapes_that_do_not_fit_are_named(formula, shapes, words):
    with pytest.raises(ShapeError, match=words):
        run(formula, *map(np.ones, shapes))


@pytest.mark.parametrize("pick", [lambda a, y: a.T[y], lambda a, y: a[np.arange(2), y]])
def test_labels_are_checked(pick):
    a = np.arange(6.0).reshape(2, 3)
    assert np.array_equal(run(pick, a, [-3, 2]), pick(a, [-3, 2]))
    for labels in ([0, 3], [-4, 0]):
        with pytest.raises(IndexError, match="label"):
            run(pick, a, labels)


def test_minus_infinity_is_a_constant_like_any_other():
    found = run(lambda a: T.logsumexp(T.switch(a > 0, a, -np.inf), axis=1), [[1.0, -2], [-1, -2]])
    np.testing.assert_allclose(found, [1, -np.inf])


FUNCTIONS = {"sigmoid": special.expit, "softplus": lambda x: np.logaddexp(0, x)}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p", "tanh", *FUNCTIONS])
def test_vectorised_functions_match_numpy_everywhere(name, dtype):
    limits = np.finfo(dtype)
    spread = np.frombuffer(RNG.bytes(800_000), dtype)
    edges = np.array(
        [0, 1, 9, *np.log([limits.tiny, limits.max]), limits.max, np.inf, np.nan], dtype
    )
    with np.errstate(all="ignore"):
        near = np.concatenate([edges, *(np.nextafter(edges, side) for side in edges[[0, 5]])])
        x = np.concatenate([spread, near, -near, RNG.normal(0, 9, 50_000).astype(dtype)])
        expected = (FUNCTIONS.get(name) or getattr(np, name))(x.astype(np.longdouble)).astype(dtype)
    found = run(getattr(T, name), x, dtype=dtype)
    top = abs(expected) > limits.max * 0.9999  # Here either may round to infinity.
    np.testing.assert_allclose(found[~top], expected[~top], 5 * limits.eps, 1.01 * limits.tiny)
    assert (abs(found[top]) > limits.max * 0.999).all()


def softmax_by_hand(x):
    return T.exp(x) / T.exp(x).sum(keepdims=True)


STABLE = {  # At x = (-110, -111) or (40, 200): a formula's value, and its gradient.
    "logsumexp": (lambda x: T.logsumexp(x, axis=0), -1, -109.686738, [0.731059, 0.268941]),
    "by hand": (lambda x: T.log(T.exp(x).sum()), 1, 200, [0, 1]),
    "mean": (lambda x: T.log(T.exp(x).mean()), -1, -110.379885, [0.731059, 0.268941]),
    "logaddexp": (lambda x: T.logaddexp(x[0], x[1]), -1, -109.686738, [0.731059, 0.268941]),
    "one less": (lambda x: T.log(1 - T.sigmoid(x)).sum(), 1, -240, [-1, -1]),
    "sigmoid": (lambda x: T.log(T.sigmoid(x)[:, None]).sum(), -1, -221, [1, 1]),
    "written out": (lambda x: T.log(1 / (1 + T.exp(-x))).sum(), -1, -221, [1, 1]),
    "log1p": (lambda x: T.log1p(-T.sigmoid(x)).sum(), 1, -240, [-1, -1]),
    "softplus": (lambda x: T.log(1 + T.exp(x)).sum(), 1, 240, [1, 1]),
    "softmax": (lambda x: T.log(T.softmax(x, axis=0)[0]), 1, -160, [1, -1]),
    "log_softmax": (lambda x: T.log_softmax(x, axis=0)[0], 1, -160, [1, -1]),
    "ratio": (lambda x: softmax_by_hand(x)[0], -1, 0.731059, [0.196612, -0.196612]),
    "expm1": (lambda x: (T.exp(x * 1e-12) - 1).sum() * 1e12, 1, 240, [1, 1]),
    "near one": (lambda x: T.log(1 + x * 1e-12).sum() * 1e12, 1, 240, [1, 1]),
}


@pytest.mark.parametrize("name", STABLE)
def test_formulas_and_gradients_are_stable_in_the_loop_and_in_function(name):
    formula, side, value, slope = STABLE[name]
    point, x = np.float32([40, 200] if side > 0 else [-110, -111]), symbol("x", 1, "float32")
    direct = function([x], [formula(x), grad(formula(x), x)])(point)
    looped = run(formula, point), run(lambda x: grad(formula(x), x), point)
    for found in (direct, looped):
        np.testing.assert_allclose(np.hstack(found), [value, *slope], rtol=1e-5, atol=1e-6)


def test_a_gradient_can_be_taken_at_a_value_that_a_rewrite_would_skip():
    x = symbol("x", 0, "float64")
    p = T.sigmoid(x)
    assert function([x], grad(T.log(p), p))(0) == pytest.approx(2)
    assert function([p], T.log(1 - p))(0.75) == pytest.approx(np.log(0.25))


def test_function_does_no_arithmetic_number_by_number():
    x = symbol("x", 2, "float32")
    cost = (T.clip(T.softplus(x), 0, 9) * (x > 0).astype("float32") * T.sigmoid(x)).sum()
    evaluate = function([x], [cost, grad(cost, x)])
    nodes = evaluate.__closure__[0].cell_contents.maker.fgraph.apply_nodes
    for node in (node for node in nodes if type(node.op).__name__ == "Elemwise"):
        assert node.outputs[0].ndim == 0 or node.op.nfunc is not None, node
    assert evaluate([[0.5, -1]])[0] == pytest.approx(np.logaddexp(0, 0.5) * special.expit(0.5))


@pytest.mark.parametrize(
    ("formula", "name", "expected"),
    [
        (lambda x: T.sort(x, axis=1), "Sort", [[1, 2], [-3, 4]]),
        (lambda x: x[x > 1], "mask", [2, 4]),
        (lambda x: x % 3, "mod", [[2, 1], [1, 0]]),
    ],
)
def test_anything_else_is_refused_and_then_runs_with_one_warning(formula, name, expected):
    x = np.array([[2.0, 1], [4, -3]])
    with pytest.raises(NotImplementedError, match=name):
        run(formula, x)
    with pytest.warns(SlowGraphWarning, match=name) as caught:
        assert np.array_equal(run(formula, x, loop=make_loop), expected)
    assert sum(warning.category is SlowGraphWarning for warning in caught) == 1


def test_a_long_run_of_a_refused_graph_moves_to_the_librarys_default_mode(monkeypatch):
    linkers, link = [], Step.link
    monkeypatch.setattr(Step, "link", lambda step, name: linkers.append(name) or link(step, "py"))
    monkeypatch.setattr(plain, "LONG", 50)
    monkeypatch.setattr(plain, "NAME", "pytensor")
    w, offset = shared(np.array([3.0, -3])), shared(np.array([0.0, 1]))
    with pytest.warns(SlowGraphWarning):
        minimise(lambda: T.sum((T.sort(w) - offset) ** 2), [w], epochs=200, learning_rate=0.1)
    np.testing.assert_allclose(w.get_value(), [1, 0], atol=0.01)
    assert linkers == ["py", None]


def test_a_query_gives_a_row_the_same_answer_in_any_company():
    x, W = symbol("x", 2, "float32"), symbol("W", 2, "float32")
    rows, weights = RNG.normal(size=(1100, 20)), RNG.normal(size=(20, 30))
    for formula, right in [(T.tanh, np.tanh), (T.sort, np.sort)]:  # The second is not compiled.
        query = Query([formula(x @ W), W.sum(axis=0)], {"W": W}, {"x": x}, "float32")
        whole, total = query({"x": rows, "W": weights})
        np.testing.assert_allclose(whole, right(rows @ weights), atol=2e-5)
        np.testing.assert_allclose(total, weights.sum(axis=0), atol=1e-5)
        for count in (1, 17, 496, 497):
            some, _ = query({"x": rows[:count], "W": weights})
            np.testing.assert_allclose(some, whole[:count], 0, 0 if formula is T.tanh else 1e-5)


def test_other_numbers_in_a_formula_compile_nothing():
    x = RNG.normal(size=(20, 3))
    run(lambda a: 0.5 * T.tanh(a + 0.5).sum(axis=1) - 1, x)
    before = compiled.cache_info().misses
    found = run(lambda a: 3 * T.tanh(a + 0.25).sum(axis=1) - 0, x)
    np.testing.assert_allclose(found, 3 * np.tanh(x + 0.25).sum(axis=1), atol=1e-5)
    assert compiled.cache_info().misses == before


def test_only_so_many_kernels_and_workspaces_are_kept(monkeypatch):
    monkeypatch.setattr(cpu, "MAX_IDLE", 3)
    for n in range(2, 9):
        run(T.tanh, np.ones(n))
    assert len(cpu._idle) == 3 and compiled.cache_info().maxsize
    monkeypatch.setattr(cpu, "MAX_IDLE_BYTES", 200_000)
    for _ in range(3):
        run(T.tanh, np.ones(5000))
    assert 0 < sum(space.bytes for space in cpu._idle.values()) <= 200_000


def test_a_shared_variable_that_is_not_held_is_read_at_each_run():
    scale, x = shared(np.float32(2)), symbol("x", 1, "float32")
    loop = CpuLoop(Step("float32", {}, {"x": x}, {}, [scale * x]), {})
    assert loop.run({}, {"x": [3]}, ONCE).outputs[0] == 6
    scale.set_value(np.float32(5))
    assert loop.run({}, {"x": [3]}, ONCE).outputs[0] == 15


def test_a_long_compile_says_so_once(monkeypatch, capsys):
    monkeypatch.setattr("vaelib.engine.compiler.plan.PATIENCE", -1)
    run(lambda a: T.tanh(a @ a).sum(axis=0), np.eye(3))
    assert capsys.readouterr().out.count("Compiling") == 1


def test_a_run_starts_from_the_state_that_it_is_given():
    w, x = symbol("w", 1, "float32"), symbol("x", 1, "float32")
    doubled = 2 * w  # The output shares a loop with the update.
    loop = CpuLoop(Step("float32", {"w": w}, {"x": x}, {"w": doubled}, [doubled.sum() * x]), {})
    first = loop.run({"w": np.ones(3)}, {"x": [1]}, ONCE).updated
    second = loop.run(first, {"x": [1]}, ONCE).updated
    for state, expected in [(second, 24), (second, 24), (first, 12)]:
        assert loop.run(state, {"x": [1]}, ONCE, update=False).outputs[0] == expected
    assert (loop.run(first, {"x": [1]}, ONCE).updated["w"] == 4).all()
    with pytest.raises(ValueError, match="read-only"):
        first["w"][0] = 0


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(16, 400), (401, 17), (77, 91), (15, 400)])
def test_a_large_matrix_is_read_afresh_however_it_is_stored(shape, dtype):
    x, W = symbol("x", 2, dtype), symbol("W", 2, dtype)
    query, rows = Query([x @ W], {"W": W}, {"x": x}, dtype), np.eye(shape[0])
    wide = RNG.normal(size=(shape[0], 2 * shape[1])).astype(dtype)
    weights = wide[:, ::2].copy()
    for stored in weights, weights, wide[:, ::2], weights.copy("F"), weights.astype("float16"):
        stored += 1
        assert np.array_equal(query({"x": rows, "W": stored})[0], stored)


def test_a_query_asks_the_compiler_only_once_and_needs_equally_many_rows(monkeypatch):
    x, y = symbol("x", 2, "float32"), symbol("y", 2, "float32")
    query = Query([T.sort(x + y)], {}, {"x": x, "y": y}, "float32")
    values = {"x": [[3, 1]], "y": [[1, 1]]}
    query(values)
    monkeypatch.setattr(cpu, "Plan", None)
    assert query(values)[0].tolist() == [[2, 4]]
    with pytest.raises(ValueError, match="equally many"):
        query(values | {"y": np.ones((2, 2))})
