"""What `fit` promises: its bookkeeping, its refusals, and what it leaves when it is stopped."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaelib import VAE, DivergenceError, datasets, diagnose, elbo, fit, log_likelihood, save
from vaelib.evaluation import exact_log_likelihood
from vaelib.training import Run, batches, progress_bar

X = datasets.semicircle(250, seed=0)


def trained(x=X, **options):
    vae = VAE(2, 1, seed=0)
    return vae, fit(vae, x, **{"epochs": 20, "starts": 1, "seed": 0} | options)


def same_weights(a, b):
    return all(np.array_equal(a.params[name], b.params[name]) for name in a.params)


def test_a_seed_decides_the_result():
    assert same_weights(trained(starts=None)[0], trained(starts=None)[0])
    assert not same_weights(trained()[0], trained(seed=1)[0])


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(20, 300))
def test_instalments_give_the_same_result_as_one_fit(instalments, batch_size):
    options = {"epochs": sum(instalments), "batch_size": batch_size, "warmup": 3}
    whole, history = trained(**options)
    run = Run(VAE(2, 1, seed=0), X, starts=1, seed=0, **options)
    for epochs in instalments:
        run.advance(epochs)
    assert run.done
    assert same_weights(run.vae, whole)
    np.testing.assert_array_equal(run.history.elbo, history.elbo)


@pytest.mark.parametrize("batch_size", [1, 83, 249, 10_000])
def test_an_epoch_counts_every_row_once(batch_size):
    vae, history = trained(learning_rate=0, epochs=3, batch_size=batch_size)
    mu, sd = vae.encode(X)
    kl = np.mean((mu**2 + sd**2 - 1) / 2 - np.log(sd))
    np.testing.assert_allclose(history.kl, kl, rtol=1e-5)


def test_each_epoch_has_a_new_order():
    feeder = Run(VAE(2, 1), X, starts=1)._feeder
    first, second = next(feeder.deal(range(2), lambda steps: {})).rows["x"].reshape(2, -1)
    assert sorted(first) == sorted(second) == list(range(len(X)))
    assert np.mean(first == second) < 0.05


def test_history_shows_the_true_bound_in_the_users_units():
    vae, history = trained(X * [1000, 3], epochs=400, beta=0.5, warmup=100)
    assert history.elbo[-10:].mean() == pytest.approx(elbo(vae, X * [1000, 3]).mean(), abs=0.05)
    assert history.beta[[0, 49, 100, -1]] == pytest.approx([0, 0.25, 0.5, 0.5], abs=0.005)


def test_a_second_fit_continues():
    vae, first = trained(epochs=100)
    second = fit(vae, X, epochs=10, learning_rate=0.001, seed=0)
    assert second.epoch.tolist() == list(range(101, 111))
    assert second.elbo[0] == pytest.approx(first.elbo[-1], abs=0.2)
    assert vae.progress.steps == 110 * 3
    fit(vae, X, epochs=1, optimizer="adagrad", learning_rate=0.001)
    assert (vae.progress.epochs, vae.progress.steps) == (111, 3)


def test_weight_decay_shrinks_and_beta_squeezes():
    def size(vae):
        return sum(np.sum(param**2) for param in vae.params.values())

    plain, history = trained(epochs=100, weight_decay=0)
    assert size(trained(epochs=100, weight_decay=1)[0]) < size(plain) / 2
    assert trained(epochs=100, beta=20)[1].kl[-1] < history.kl[-1] / 2


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (np.r_[X, [[np.nan, 0]]], {}, "NaN.*row 250, column 0"),
        (np.r_[X, [[0, -np.inf]]], {}, "infinite.*row 250, column 1"),
        (np.ma.masked_greater(X, 0.9), {}, "missing"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([1, None], "Int64")}), {}, "column b"),
        (pd.DataFrame({"a": [1, 2], "kind": ["u", "v"]}), {}, "not numbers: kind"),
        (np.ones((5, 3)), {}, "width"),
        (np.ones(5), {}, "width"),
        (np.empty((0, 2)), {}, "no rows"),
        ([], {}, "no rows"),
        ([[1, 2], [3]], {}, "real numbers"),
        (X + 1j, {}, "real numbers"),
        (X, {"learning_rate": -0.1}, "learning_rate.*negative"),
        (X, {"learning_rate": np.nan}, "learning_rate"),
        (X, {"beta": -1}, "beta"),
        (X, {"epochs": 2.5}, "epochs"),
        (X, {"batch_size": 0}, "batch_size"),
        (X, {"optimizer": "sgd"}, "optimizer"),
        (X, {"schedule": "linear"}, "schedule"),
        (X, {"seed": -1}, "seed"),
        (X, {"device": "tpu"}, "device"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(x, options, cause):
    vae = VAE(2, 1, seed=0)
    with pytest.raises(ValueError, match=cause):
        fit(vae, x, **options)
    np.testing.assert_array_equal(vae.sample(3, seed=0), VAE(2, 1, seed=0).sample(3, seed=0))


def test_bernoulli_data_must_be_between_zero_and_one():
    with pytest.raises(ValueError, match=r"\[0, 1\]"):
        fit(VAE(2, 1, likelihood="bernoulli"), [[0, 255]])


def test_integers_and_data_frames_are_just_numbers():
    x = np.round(100 * X).astype(np.int8)
    expected = trained(x.astype(float))[0]
    assert same_weights(trained(x)[0], expected)
    assert same_weights(trained(pd.DataFrame(x, columns=["u", "v"]))[0], expected)


def test_a_data_frames_columns_are_matched_by_name():
    table = pd.DataFrame(X, columns=["u", "v"])
    vae, _ = trained(table)
    np.testing.assert_array_equal(vae.encode(table[["v", "u"]]), vae.encode(X))
    np.testing.assert_array_equal(vae.encode(table[["v", "u"]].iloc[0]), vae.encode(X[:1]))
    with pytest.raises(ValueError, match="knows the columns"):
        vae.encode(table.rename(columns={"v": "w"}))


@pytest.mark.parametrize("x", [X[:1], X[:2], np.full((30, 2), 7)], ids=["one", "two", "constant"])
def test_next_to_no_data_still_trains(x):
    vae, _ = trained(x, epochs=None, starts=None)
    assert np.isfinite(log_likelihood(vae, x)).all()
    assert np.abs(np.median(vae.sample(99, seed=0), axis=0) - x.mean(axis=0)).max() < 0.2


@pytest.mark.parametrize("rate", [10, 1e6, 1e30])
@pytest.mark.parametrize("options", [{"epochs": 50}, {"epochs": 1, "batch_size": 250}])
def test_divergence_stops_and_keeps_finite_weights(rate, options):
    vae = VAE(2, 1, seed=0)
    with pytest.raises(DivergenceError, match=r"diverged.*learning rate") as caught:
        fit(vae, X, learning_rate=rate, seed=0, **options)
    assert np.isfinite(caught.value.history.elbo).all()
    assert np.isfinite(elbo(vae, X)).all()


def test_divergence_late_in_a_run_keeps_the_training_before_it():
    run = Run(VAE(2, 1, seed=0), X, epochs=100, starts=1, seed=0)
    run.advance(50)
    before, run.learning_rate = run.vae.copy(), 1e6
    with pytest.raises(DivergenceError, match="epoch 51"):
        run.advance(50)
    assert same_weights(run.vae, before)


def test_an_interrupt_keeps_the_finished_epochs(monkeypatch):
    train = Run._train

    def interrupted(run, epochs):
        yield from islice(train(run, epochs), 8)
        raise KeyboardInterrupt

    vae = VAE(2, 1, seed=0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "_train", interrupted)
        fit(vae, X, epochs=10**9, seed=0)
    done = vae.progress.epochs
    assert elbo(vae, X).mean() > 1.2
    assert fit(vae, X, epochs=1).epoch.tolist() == [done + 1]


def test_only_a_long_fit_shows_a_progress_bar(monkeypatch, capsys):
    trained()
    assert "Training" not in capsys.readouterr().out
    monkeypatch.setattr(progress_bar, "DELAY", 0)
    trained()
    assert "Training" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(4))
def test_a_low_rate_keeps_a_linear_encoder_finite_on_a_rare_value(seed):
    x = np.c_[datasets.semicircle(20_000, seed=0), np.arange(20_000) == 7]
    history = fit(VAE(3, 2, (), seed=seed), x, epochs=1, learning_rate=1e-4, seed=seed)
    assert np.isfinite(history.elbo).all()


def test_a_later_fit_refuses_a_column_that_was_constant_and_now_varies():
    vae, _ = trained(X * [1, 0])
    with pytest.raises(ValueError, match=r"Column 1 .* new model"):
        fit(vae, X)


def test_a_huge_constant_does_not_set_the_shared_scale():
    def kl(constant):
        vae = VAE(3, 1, (), variance="shared", seed=0)
        return fit(vae, np.insert(X, 2, constant, axis=1), epochs=50, seed=0).kl[-1]

    assert kl(1.7e9) == pytest.approx(kl(1), rel=1e-3)


def test_an_old_run_cannot_undo_later_training():
    run = Run(VAE(2, 1), X, starts=1)
    run.advance(1)
    fit(run.vae, X, epochs=5)
    with pytest.raises(ValueError, match="new Run"):
        run.advance(1)


def test_runs_of_epochs_double_up_to_a_limit():
    spans = [*batches.spans(range(3, 30), 1, 6)]
    assert [*map(len, spans)] == [1, 2, 4, 6, 6, 6, 2]
    assert [epoch for span in spans for epoch in span] == [*range(3, 30)]


@pytest.mark.parametrize("verb", [fit, elbo, log_likelihood, exact_log_likelihood, diagnose, save])
def test_swapped_arguments_get_the_right_order(verb):
    with pytest.raises(TypeError, match=rf"Call {verb.__name__}\(vae, "):
        verb(X, VAE(2, 1))


def test_a_weight_may_be_set_to_a_plain_number():
    vae = VAE(2, 1, variance="shared", seed=0)
    for _ in range(2):
        vae.params["decoder.log_var.b"] = -1.0
        fit(vae, X, epochs=1, learning_rate=1e-5)
        assert vae.params["decoder.log_var.b"] == pytest.approx(-1, abs=1e-3)
