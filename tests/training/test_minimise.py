"""`minimise` against closed forms, and what it says to a learner who slips."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaelib import DivergenceError, minimise
from vaelib.engine import T, shared
from vaelib.training import batches
from vaelib.training.trainer import Trainer

RNG = np.random.default_rng(0)
X = RNG.normal(size=(250, 2))
Y = X @ [[2.0], [-1.0]] + 0.1 * RNG.normal(size=(250, 1))
DATA = {"x": X, "y": Y}


def regression():
    W = shared(np.zeros((2, 1)), name="W")

    def loss(x, y, eps=0):
        error = T.sum(T.square(T.dot(x + eps, W) - y), axis=1)
        return error, {"size": T.sum(T.square(W))}

    return loss, W


@pytest.mark.parametrize(
    ("options", "ridge"), [({}, 0), ({"weight_decay": 1}, 0.5), ({"noise": {"eps": (2,)}}, 1)]
)
def test_it_finds_the_ridge_regression(options, ridge):
    loss, W = regression()
    history = minimise(loss, [W], DATA, batch_size=125, seed=0, **options)
    expected = np.linalg.solve(X.T @ X / len(X) + ridge * np.eye(2), X.T @ Y / len(X))
    np.testing.assert_allclose(W.get_value(), expected, atol=0.02)
    assert history.size[-1] == pytest.approx(np.sum(expected**2), rel=0.03)


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.integers(1, 300))
def test_an_epochs_loss_is_the_mean_over_all_rows(batch_size):
    loss, W = regression()
    history = minimise(loss, {"W": W}, DATA, epochs=2, learning_rate=0, batch_size=batch_size)
    np.testing.assert_allclose(history.loss, [np.mean(Y**2)] * 2, rtol=1e-5)


def test_a_seed_decides_the_result_however_little_noise_fits_in_memory(monkeypatch):
    def train(seed):
        loss, W = regression()
        return minimise(loss, [W], DATA, {"eps": 2}, epochs=3, seed=seed).loss.tolist()

    expected = train(0)
    monkeypatch.setattr(batches, "MOST_NOISE", 450)
    assert train(0) == expected != train(1)


def test_a_second_call_continues_unless_the_weights_were_set():
    options = {"schedule": "constant", "batch_size": 250}
    loss, W = regression()
    whole = minimise(loss, [W], DATA, epochs=20, **options)
    W.set_value(np.zeros((2, 1)))
    minimise(loss, [W], DATA, epochs=10, **options)
    second = minimise(loss, [W], DATA, epochs=10, **options)
    assert second.epoch.tolist() == list(range(11, 21))
    np.testing.assert_allclose(second.loss, whole.loss[10:], rtol=1e-6)


def test_noise_of_any_kind_needs_no_data_and_numbers_can_be_annealed():
    m = shared(0.0)
    history = minimise(
        lambda t, rate: T.square(t - rate * m),
        [m],
        noise={"t": lambda rng, rows: rng.integers(0, 5, rows)},
        anneal={"rate": lambda done: min(1 + 4 * done, 2)},
        seed=0,
    )
    assert m.get_value() == pytest.approx(1, abs=0.03)
    assert history.rate[[0, 250, -1]] == pytest.approx([1, 1.5, 2])


def test_an_axis_of_length_one_broadcasts_as_in_numpy():
    b = shared(np.zeros(2))
    minimise(lambda x, y: T.sum(T.square(x * y - b), axis=1), b, DATA, batch_size=250)
    np.testing.assert_allclose(b.get_value(), np.mean(X * Y, axis=0), atol=0.01)


STRAY = T.matrix("stray")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda W: {"data": {"x": X, "y": Y[:9]}}, "x has 250, y has 9"),
        (lambda W: {"data": X}, "data must be a dict"),
        (lambda W: {"data": {"x": X, "label": Y}}, r"takes \(x, y, eps\).*\(x, label\)"),
        (lambda W: {"data": {"x": X, "y": ["a"] * 250}}, r"data\['y'\] must be .* numbers"),
        (lambda W: {"noise": {"x": (2,)}}, "'x' is named twice"),
        (lambda W: {"noise": {"eps": (2.5,)}}, r"noise\['eps'\]"),
        (lambda W: {"noise": {"eps": lambda rng, rows: X}}, r"noise\['eps'\] was asked for"),
        (lambda W: {"params": [W, shared(1.0, name="b")]}, r"not use params\[1\] \(b\)"),
        (lambda W: {"params": {"W": W, "b": np.ones(2)}}, r"params\['b'\] is a ndarray"),
        (lambda W: {"params": [W, shared(1)]}, r"params\[1\] holds int"),
        (lambda W: {"loss": lambda x, y: T.dot(x, W) * x}, "one value a row"),
        (lambda W: {"loss": lambda x, y: None}, "Theano expression"),
        (lambda W: {"loss": lambda x, y: T.dot(STRAY, W).sum()}, "symbol stray"),
        (lambda W: {"learning_rate": -1}, "learning_rate"),
    ],
)
def test_a_slip_is_named_and_changes_nothing(change, words):
    loss, W = regression()
    with pytest.raises((TypeError, ValueError), match=words):
        minimise(**{"loss": loss, "params": [W], "data": DATA} | change(W))
    assert not W.get_value().any()


def test_a_wrong_shape_is_told_in_the_learners_names():
    loss, W = regression()
    with pytest.raises(ValueError, match=r"\bx\b.*\bW\b"):
        minimise(loss, [W], {"x": np.ones((250, 3)), "y": Y})


def test_integer_labels_pick_rows_and_a_second_table_is_a_constant():
    labels, W, b = np.arange(250) % 3, shared(np.zeros((3, 2))), shared(np.zeros(2))

    def loss(x, y):
        return T.sum((W[y] - x) ** 2, axis=1) + T.mean((b - X[:7]) ** 2)

    minimise(loss, [W, b], {"x": X, "y": labels}, batch_size=250, epochs=500)
    np.testing.assert_allclose(W.get_value()[1], X[labels == 1].mean(axis=0), atol=1e-3)
    np.testing.assert_allclose(b.get_value(), X[:7].mean(axis=0), atol=1e-3)


def test_divergence_names_its_cause_and_keeps_finite_weights():
    loss, W = regression()
    with pytest.raises(DivergenceError, match=r"data\['y'\]"):
        minimise(loss, [W], {"x": X, "y": np.where(Y > 5, np.nan, Y)})
    with pytest.raises(DivergenceError, match="learning rate below 1e"):
        minimise(loss, [W], DATA, learning_rate=1e30)
    assert abs(W.get_value()).max() < 1


def test_an_interrupt_keeps_the_finished_epochs(monkeypatch):
    def interrupted(run, epochs, train=Trainer._train):
        yield from islice(train(run, epochs), 8)
        raise KeyboardInterrupt

    loss, W = regression()
    monkeypatch.setattr(Trainer, "_train", interrupted)
    with pytest.raises(KeyboardInterrupt):
        minimise(loss, [W], DATA, epochs=10**9, seed=0)
    np.testing.assert_allclose(W.get_value(), [[2], [-1]], atol=0.05)


def test_a_loss_that_looks_like_the_last_one_keeps_its_own_numbers_and_weights():
    def trained(target, other, start):
        w = shared(np.array(start))
        minimise(lambda: T.sum((w - target - other) ** 2), [w], epochs=300, learning_rate=0.1)
        return w.get_value()

    one, two = shared(np.ones(2)), shared(np.full(2, 2.0))
    for target, other in [(1.0, one), (1.0, one), (-1.5, one), (-1.5, two), (np.arange(2.0), two)]:
        found = trained(target, other, [0.5, 0.25])
        np.testing.assert_allclose(found, target + other.get_value(), atol=0.01)


def test_dealing_noise_on_another_core_changes_nothing(monkeypatch):
    def trained(threads):
        monkeypatch.setattr("vaelib.training.trainer.threads", lambda: threads)
        w, x = shared(np.zeros(1)), np.linspace(0, 1, 1050)
        loss = lambda x, eps: (x + eps[:, 0] - w[0]) ** 2  # noqa: E731
        # With two calls of the generator, this depends on how many rows are drawn at once.
        eps = lambda rng, rows: rng.random((rows, 1)) * rng.normal(size=(rows, 1))  # noqa: E731
        return minimise(loss, [w], {"x": x}, {"eps": eps}, epochs=200, seed=0).loss

    assert np.array_equal(trained(1), trained(2))
