"""`diagnose` names each failure that it claims to, and stays quiet on healthy models."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.datasets import load_digits, load_iris, load_wine

from vaelib import VAE, DivergenceError, datasets, diagnose, elbo, fit, load, save
from vaelib.evaluation.symptoms import MAX_ROWS, kurtosis, strongest_link
from vaelib.parts import CategoricalLikelihood

X = datasets.semicircle(1000, seed=0)
ROUNDED = np.column_stack([X[:, 0], np.round(4 * X[:, 1]) / 4])
PIXELS = (load_digits().data >= 8).astype(float)  # Some of these never light up.
NOISE = np.random.default_rng(0).normal(size=(1000, 3))
quick = settings(derandomize=True, deadline=None, max_examples=15)


def trained(x, n_latent=1, model=None, seed=0, **options):
    vae = VAE(x.shape[1], n_latent, seed=seed, **(model or {}))
    options = {"epochs": 300, "starts": 1, "weight_decay": 0} | options
    fit(vae, x, seed=seed, progress=False, **options)
    return vae


def on_pixels(beta):
    model = {"likelihood": "bernoulli", "hidden": (32,)}
    return trained(PIXELS, 8, model, epochs=50, learning_rate=0.01, beta=beta)


def names(vae, x):
    return [finding.name for finding in diagnose(vae, x).findings]


@pytest.fixture(scope="module")
def good():
    return trained(X, starts=8)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("name", "x", "model", "options"),
    [
        ("poor optimum", X, {"initial_log_var": 0}, {}),
        ("posterior collapse", X, {}, {"beta": 4}),
        (
            "variance collapse",
            ROUNDED,
            {"variance_floor": False},
            {"epochs": 500, "starts": 8, "learning_rate": 0.005},
        ),
        ("divergence", X, {}, {"learning_rate": 1, "epochs": 50}),
        ("unscaled data", 1000 * X, {"scale": False}, {}),
        ("unscaled data", X / 1000, {"scale": False}, {"epochs": 30, "schedule": "constant"}),
        ("poor fit", X, {}, {"epochs": 1, "learning_rate": 1e-4}),
    ],
)
def test_each_failure_gets_its_own_name_and_no_other(name, x, model, options, seed):
    report = diagnose(trained(x, 1, model, seed, **options), x)
    (finding,) = report.findings
    assert finding.name == name and name in report and not report.healthy
    printed = " ".join(str(report).split())
    assert all(part in printed for part in (finding.meaning, finding.evidence, finding.advice))


@pytest.mark.parametrize(("beta", "words"), [(1 / 8, "too little"), (2, "too much")])
def test_the_weight_on_the_kl_term_is_read_from_the_model(beta, words):
    report = diagnose(on_pixels(beta), PIXELS)
    assert "unbalanced terms" in report and words in report.findings[0].meaning
    assert report.symptoms.beta == pytest.approx(beta, rel=0.2)


def test_a_mean_over_the_pixels_collapses_the_posterior_and_the_advice_says_so():
    (finding,) = diagnose(on_pixels(64), PIXELS).findings
    assert finding.name == "posterior collapse" and "beta=64" in finding.advice


def test_spare_latents_are_a_note_and_not_a_fault():
    report = diagnose(trained(X, 6), X)
    assert report.healthy and "inactive units" in report
    assert 1 <= report.symptoms.active.sum() <= 3


def test_a_spike_on_a_common_value_is_found_and_the_advice_mends_it():
    x = np.column_stack([X, np.maximum(X[:, 0] - 0.5 + 0.05 * NOISE[:, 0], 0)])
    (finding,) = diagnose(trained(x, 2, {"variance_floor": False}, epochs=1000), x).findings
    assert finding.name == "variance collapse" and "column 2" in finding.evidence
    assert "variance_floor=True" in finding.advice
    assert names(trained(x, 2, epochs=1000), x) == []


def test_rows_in_other_units_are_blamed_and_not_the_model(good):
    assert names(good, 1000 * X) == ["different units"]


@pytest.mark.parametrize("model", [{}, {"hidden": ()}, {"likelihood": "bernoulli"}])
def test_an_untrained_model_is_called_that(model):
    assert names(VAE(2, 1, seed=0, **model), X.clip(0, 1)) == ["untrained"]


def test_a_fit_that_stopped_with_an_error_leads_to_the_learning_rate():
    vae = VAE(2, 1, seed=0)
    with pytest.raises(DivergenceError):
        fit(vae, X, learning_rate=100, starts=1, seed=0, progress=False)
    assert "learning_rate" in diagnose(vae, X).findings[0].advice


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["encoder.0.W", "decoder.mu.b"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_weights_that_are_not_numbers_are_divergence(good, name, value):
    broken = good.copy()
    broken.params[name][:] = value
    assert names(broken, X) == ["divergence"]


HEALTHY = {
    **{name: (shape(1000, seed=0), 2) for name, shape in datasets.SHAPES.items()},
    "semicircle, one latent": (X, 1),
    "independent Gaussians": (NOISE, 2),
    "correlated Gaussians": (NOISE @ np.triu(np.ones((3, 3))), 2),
    "flat": (np.random.default_rng(0).random((1000, 2)), 1),
    "rounded": (ROUNDED, 1),
    "constant and yes-no columns": (np.column_stack([X, np.full(1000, 7), NOISE[:, 0] > 0]), 2),
    "iris": (load_iris(as_frame=True).data, 2),
    "wine": (load_wine(as_frame=True).data, 2),
    "a few wines": (load_wine().data[::7], 2),
}


@pytest.mark.parametrize(("x", "n_latent"), HEALTHY.values(), ids=HEALTHY)
def test_default_fits_are_left_alone(x, n_latent):
    vae = VAE(x.shape[1], n_latent, seed=0)
    fit(vae, x, seed=0, progress=False)
    report = diagnose(vae, x)
    assert report.healthy, report
    assert str(report).startswith("Nothing looks wrong.")


def test_posteriors_that_match_a_mixture_priors_bumps_are_left_alone():
    x = datasets.clusters(1000, seed=0)
    assert names(trained(x, 2, {"prior": "mixture"}, epochs=1000, starts=8), x) == []


def test_a_healthy_bernoulli_model_is_left_alone():
    assert names(on_pixels(1), PIXELS) == []


def test_an_unused_code_is_right_for_independent_columns():
    report = diagnose(trained(NOISE, beta=4), NOISE)
    assert report.symptoms.kl < 0.01 and report.healthy


def test_awkward_units_that_did_no_harm_are_left_alone():
    x = NOISE + np.array([12, 0, 0])
    assert names(trained(x, 1, {"scale": False, "initial_log_var": 0}), x) == []


def test_the_measurements_agree_with_independent_ones(good):
    s = diagnose(good, X).symptoms
    assert s.bound == pytest.approx(elbo(good, X, samples=100).mean(), abs=0.04)
    assert s.baseline == pytest.approx(stats.norm(X.mean(0), X.std(0)).logpdf(X).sum(1).mean())
    assert kurtosis(X) == pytest.approx(stats.kurtosis(X, fisher=False))


@quick
@given(st.integers(0, 2**32 - 1), st.floats(0, 0.95))
def test_the_link_between_gaussians_stays_under_its_closed_form(seed, rho):
    x = np.random.default_rng(seed).normal(size=(2000, 4))
    x[:, 3] = rho * x[:, 1] + np.sqrt(1 - rho**2) * x[:, 3]
    exact = -0.5 * np.log(1 - rho**2)
    nats, *pair = strongest_link(x)
    assert 0.7 * exact - 0.05 <= nats <= exact + 0.02
    assert rho < 0.4 or pair == [1, 3]


@quick
@given(st.integers(20, 300), st.integers(1, 4), st.integers(-6, 6), st.integers(-3, 2), st.data())
def test_any_fit_at_all_gets_a_report(n, width, unit, rate, data):
    x = np.random.default_rng(n).normal(size=(n, width)).round(data.draw(st.integers(-1, 2)))
    x *= 10.0**unit
    switches = {name: data.draw(st.booleans()) for name in ("scale", "variance_floor")}
    vae = VAE(width, 2, seed=0, **switches)
    with contextlib.suppress(DivergenceError):
        fit(vae, x, epochs=5, learning_rate=10.0**rate, starts=1, seed=0, progress=False)
    report = diagnose(vae, x)
    assert report.healthy == str(report).startswith("Nothing looks wrong.")


def test_a_long_table_is_sampled_from_end_to_end(good):
    x = datasets.semicircle(1_000_000, seed=1)
    report = diagnose(good, x[np.argsort(x[:, 0])])
    assert report.healthy and len(report.symptoms.rows) == MAX_ROWS
    assert report.symptoms.rows[:, 0].mean() == pytest.approx(0.5, abs=0.03)


def test_the_model_is_untouched_and_a_saved_copy_gets_the_same_report(good, tmp_path):
    save(good, tmp_path / "before.npz")
    assert str(diagnose(good, X)) == str(diagnose(load(tmp_path / "before.npz"), X))
    before = load(tmp_path / "before.npz").params
    assert all(np.array_equal(good.params[name], before[name]) for name in before)


def test_columns_are_matched_by_name_and_their_names_stay_text():
    table = pd.DataFrame(X, columns=["<b>$x$</b>\n{0}", "height"])
    report = diagnose(trained(table, 1, {"initial_log_var": 0}), table.iloc[:, ::-1])
    assert r"column '<b>$x$</b>\n{0}'" in report.findings[0].evidence
    assert not hasattr(report, "_repr_html_") and not hasattr(report, "_repr_markdown_")


@pytest.mark.parametrize(
    ("x", "words"), [(X[:19], "at least 20 rows"), (NOISE, "wrong width"), (X * np.nan, "NaN")]
)
def test_rows_that_cannot_be_examined_are_refused(good, x, words):
    with pytest.raises(ValueError, match=words):
        diagnose(good, x)


def test_large_class_numbers_are_not_taken_for_other_units():
    x = np.random.default_rng(0).integers(20, 24, (300, 1)).repeat(3, axis=1)
    vae = trained(x, model={"likelihood": CategoricalLikelihood(24)}, epochs=60, beta=50)
    assert names(vae, x) == ["posterior collapse"]
