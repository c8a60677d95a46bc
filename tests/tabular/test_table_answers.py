"""The table model against answers that are known exactly."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vaelib import VAE, elbo, fit, log_likelihood

MEAN = np.array([10.0, -200.0, 0.0])
SD = np.array([2.0, 50.0, 0.01])
COVARIANCE = np.array([[1, 0.9, 0.5], [0.9, 1, 0.3], [0.5, 0.3, 1]]) * np.outer(SD, SD)
GAUSSIAN = stats.multivariate_normal(MEAN, COVARIANCE)


def trained(table, epochs):
    vae = VAE.for_table(table, hidden=(32,), seed=0)
    fit(vae, table, epochs=epochs, seed=0, progress=False)
    return vae


def gaussian_rows(n, seed):
    return pd.DataFrame(GAUSSIAN.rvs(n, seed), columns=list("abc"))


@pytest.fixture(scope="module")
def gaussian():
    """Hardly half of its rows were complete."""
    table = gaussian_rows(4000, 0)
    return trained(table.mask(np.random.default_rng(0).random(table.shape) < 0.2), 100)


def b_given_a(a):
    return MEAN[1] + 0.9 * SD[1] / SD[0] * (a - MEAN[0]), SD[1] * np.sqrt(1 - 0.9**2)


def test_the_density_is_the_gaussians_in_the_tables_units(gaussian):
    rows = gaussian_rows(500, 1)
    scores = log_likelihood(gaussian, rows, samples=200)
    assert abs(np.mean(scores - GAUSSIAN.logpdf(rows))) < 0.08
    assert elbo(gaussian, rows).mean() < scores.mean()


def test_a_row_with_gaps_gets_the_marginal_density(gaussian):
    rows = gaussian_rows(200, 2).assign(a=np.nan, c=np.nan)
    exact = stats.norm(MEAN[1], SD[1]).logpdf(rows.b)
    assert np.mean(abs(log_likelihood(gaussian, rows) - exact)) < 0.1
    assert abs(log_likelihood(gaussian, rows[:1] * np.nan, samples=5000)[0]) < 0.1


def test_gaps_are_filled_with_the_conditional_mean(gaussian):
    rows = pd.DataFrame({"a": [7.0, 10.0, 12.0], "b": np.nan, "c": np.nan})
    assert np.allclose(gaussian.impute(rows).b, b_given_a(rows.a)[0], atol=0.1 * SD[1])


def test_conditional_samples_follow_the_conditional(gaussian):
    rows, (mean, sd) = gaussian.sample(3000, given={"a": 12.5}, seed=0), b_given_a(12.5)
    assert (rows.a == 12.5).all()
    assert abs(rows.b.mean() - mean) < 0.2 * sd
    assert abs(rows.b.std() / sd - 1) < 0.15


def test_ninety_per_cent_intervals_cover_about_that(gaussian):
    truth = gaussian_rows(800, 3)
    draws = [draw.b for draw in gaussian.impute(truth.assign(b=np.nan), draws=200)]
    low, high = np.quantile(draws, [0.05, 0.95], axis=0)
    assert 0.85 < np.mean((low <= truth.b) & (truth.b <= high)) < 0.95


def test_surprise_is_the_conditional_tail(gaussian):
    mean, sd = b_given_a(8.0)
    rows = pd.DataFrame({"c": np.nan, "b": mean + sd * np.array([0, -1, 2]), "a": 8.0})
    found = gaussian.surprise(rows, samples=2000)
    assert [*found] == ["c", "b", "a"] and found.c.isna().all()
    assert np.allclose(found.b, -np.log(2 * stats.norm.sf([0, 1, 2])), atol=0.15, rtol=0.2)


@pytest.fixture(scope="module")
def small():
    rng, n = np.random.default_rng(0), 3000
    kind = rng.choice(["usual", "other", "rare"], n, p=[0.7, 0.29, 0.01])
    flag = rng.random(n) < np.where(kind == "usual", 0.1, 0.8)
    table = pd.DataFrame({"kind": kind, "flag": flag, "count": rng.binomial(3, 0.2 + 0.5 * flag)})
    return table, trained(table, 100)


def test_a_small_tables_probabilities_sum_to_one_and_match_its_shares(small):
    table, vae = small
    every = pd.DataFrame(itertools.product(*(table[c].unique() for c in table)), columns=[*table])
    chances = np.exp(log_likelihood(vae, every, samples=5000))
    assert abs(chances.sum() - 1) < 0.03

    def shares(rows):
        return np.array([(rows == row).all(axis=1).mean() for _, row in every.iterrows()])

    assert abs(chances - shares(table)).sum() < 0.12
    samples = vae.sample(20_000, seed=0)
    assert abs(chances - shares(samples)).sum() < 0.06
    assert 0.65 < (samples.kind == "rare").mean() / (table.kind == "rare").mean() < 1.4


def test_a_gap_sums_over_what_could_be_there(small):
    _, vae = small
    rows = pd.DataFrame({"kind": ["usual", "other", "rare", None], "flag": True, "count": 2})
    *each, together = np.exp(log_likelihood(vae, rows, samples=5000))
    assert together == pytest.approx(sum(each), rel=0.05)
    assert vae.impute(rows).kind[3] == "other"


def test_what_was_never_seen_scores_low_but_finite(small):
    table, vae = small
    rows = pd.DataFrame(
        {"kind": ["usual", "new", "usual", "usual"], "flag": False, "count": [0, 0, -5, 1e100]}
    )
    usual, *others = log_likelihood(vae, rows)
    assert np.isfinite(others).all() and max(others) < usual - np.log(len(table))
    assert [*vae.surprise(rows[1:]).idxmax(axis=1)] == ["kind", "count", "count"]


def test_answers_survive_an_encoder_that_is_far_out(gaussian):
    vae, rows = gaussian.copy(), gaussian_rows(100, 4).assign(c=np.nan)
    vae.params["encoder.mu.b"] = vae.params["encoder.mu.b"] + 1
    vae.params["encoder.log_var.b"] = vae.params["encoder.log_var.b"] - 3
    exact = stats.multivariate_normal(MEAN[:2], COVARIANCE[:2, :2]).logpdf(rows[["a", "b"]])
    assert np.mean(abs(log_likelihood(vae, rows, samples=200) - exact)) < 0.2


def sums(n, seed):
    """Six columns and two totals, which leave a thirtieth of a standard deviation unexplained."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 6))
    totals = x.reshape(n, 2, 3).sum(axis=2) + rng.normal(0, 0.06, (n, 2))
    return pd.DataFrame(np.c_[x, totals], columns=list("abcdefgh"))


@pytest.fixture(scope="module")
def tight():
    return trained(sums(400, 0), None)


def test_tight_links_are_learnt_nearly_as_well_as_by_one_gaussian(tight):
    train, test = sums(400, 0), sums(300, 1)
    rival = stats.multivariate_normal(train.mean(), train.cov()).logpdf(test)
    assert np.mean(log_likelihood(tight, test, samples=100) - rival) > -0.8


def test_a_model_of_complete_rows_gives_honest_intervals_for_new_gaps(tight):
    truth = sums(300, 2)
    gaps = np.random.default_rng(0).random(truth.shape) < 0.3
    low, high = np.quantile(tight.impute(truth.mask(gaps), draws=200), [0.05, 0.95], axis=0)
    assert 0.82 < ((low <= truth) & (truth <= high)).to_numpy()[gaps].mean() < 0.95


def test_surprise_names_a_wild_cell_and_not_its_partners(tight):
    rows, wild = sums(24, 3), np.tile(np.eye(8), (3, 1))
    found = tight.surprise(rows + wild * np.repeat([12, -50, 1e4], 8)[:, None])
    assert np.mean(found.to_numpy().argmax(axis=1) == wild.argmax(axis=1)) > 0.9


def test_a_short_tables_samples_spread_like_new_rows():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 10)))
    assert 0.98 < (trained(table, None).sample(3000, seed=0).std() / table.std()).mean() < 1.2


def test_narrow_ranges_of_a_number_can_mark_a_category():
    x = np.random.default_rng(0).normal(size=1500)
    table = pd.DataFrame({"x": x, "stripe": np.where(np.floor(x / 0.4) % 2, "odd", "even")})
    filled = trained(table[:1000], 60).impute(table[1000:].assign(stripe=None))
    assert (filled.stripe == table.stripe[1000:]).mean() > 0.85
