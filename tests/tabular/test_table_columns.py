"""Each column's own model, on many seeded columns of every shape."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from vaelib.tabular import Schema
from vaelib.tabular.columns import MAX_CLASSES, Category, Number

SHAPES = {
    "gaussian": lambda rng, n: rng.normal(5, 2, n),
    "tiny": lambda rng, n: rng.normal(0, 1e-20, n),
    "offset": lambda rng, n: 1e15 + rng.integers(0, 1000, n),
    "skewed": lambda rng, n: rng.lognormal(0, 2, n).round(2),
    "single": lambda rng, n: rng.normal(size=n).round(1).astype(np.float32).astype(float),
    "heavy": lambda rng, n: rng.standard_cauchy(n),
    "share": lambda rng, n: rng.beta(0.3, 0.3, n),
    "counts": lambda rng, n: rng.negative_binomial(1, 0.1, n) * 1.0,
    "zeros": lambda rng, n: rng.exponential(100, n) * (np.arange(n) % 3 == 0),
    "thirds": lambda rng, n: rng.integers(0, 9, n) / 3,
    "coded": lambda rng, n: np.where(np.arange(n) % 5, rng.normal(size=n), -9999),
}


@pytest.mark.parametrize("n", [5, 60, 3000])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_warp_rises_and_leads_back_to_each_value(shape, n):
    for seed in range(3):
        x = SHAPES[shape](np.random.default_rng(seed), n)
        column = Number.measure(x)
        assert (np.diff([column.knots, column.scores]) > 0).all()
        x = x[(column.low <= x) & (x <= column.high)]
        centre, width, _ = column.encode(x)
        assert (width > 1e-20).all() and abs(centre).max() < 6
        back = column.quantile(centre, np.full(len(x), 1e-14), np.array(0.5))
        assert (abs(back - x) <= 0.51 * column.step).all()


@pytest.mark.parametrize("shape", SHAPES)
def test_standard_normal_scores_give_the_columns_own_distribution(shape):
    x = SHAPES[shape](np.random.default_rng(0), 3000)
    column, t = Number.measure(x), special.ndtri((np.arange(3000) + 0.5) / 3000)
    made = column.quantile(t, np.full(3000, 1e-9), np.array(0.5))
    assert x.min() <= made.min() and made.max() <= x.max()
    assert stats.ks_2samp(made.astype("f4"), x.astype("f4"), method="asymp").statistic < 0.06
    if shape in ("gaussian", "heavy"):
        assert np.isin(made.round(5), x.round(5)).mean() < 0.05  # New values, not copies.


def test_a_gaussian_column_is_only_rescaled():
    column = Number.measure(np.random.default_rng(0).normal(size=1000))
    assert np.corrcoef(column.knots[1:-1], column.scores[1:-1])[0, 1] > 0.9999


@pytest.mark.parametrize(("shape", "step"), [("skewed", 0.01), ("single", 0.1), ("offset", 1)])
def test_the_step_is_how_finely_a_column_was_recorded(shape, step):
    assert Number.measure(SHAPES[shape](np.random.default_rng(0), 500)).step == step


def test_one_stray_cell_does_not_stretch_the_range():
    column = Number.measure(np.r_[np.random.default_rng(0).normal(size=300), 1e9])
    assert column.high < 4 and "far outside that range: 1" in str(column)


def test_pooled_categories_keep_their_shares():
    rng = np.random.default_rng(0)
    cells = pd.Series(rng.zipf(1.3, 20_000) % 5000).map("k{}".format)
    column, shares = Category.measure(cells), cells.value_counts(normalize=True)
    assert len(column.shares) == MAX_CLASSES < len(shares)
    classes, rest = column.encode(column.find(shares.index.to_series()))
    assert np.allclose(column.shares[classes - 1] * np.exp(rest), shares, rtol=1e-4)
    drawn = pd.Series(column.draw(np.tile(column.shares, (20_000, 1)), rng))
    rare = shares.index[500:]
    assert abs(drawn.isin(rare).mean() - shares[rare].sum()) < 0.01


def straightness(column, x, form):
    return np.corrcoef(column.encode(x)[0], form(x))[0, 1]


def test_warps_keep_the_links_between_columns_straight():
    rng = np.random.default_rng(0)
    (a, b, c, d), noise = rng.lognormal(0, 0.5, (4, 300)), rng.normal(0, 0.01, (2, 300))
    table = pd.DataFrame({"a": a, "b": b, "sum": a + b + noise[0]})
    table = table.assign(c=c, d=d, product=c * d * np.exp(noise[1]))
    numbers = Schema.measure(table, {}).numbers
    for name, form in zip(table, [np.positive] * 3 + [np.log] * 3, strict=True):
        assert straightness(numbers[name], table[name].to_numpy(), form) > 0.995


def test_a_warp_leaves_apart_the_groups_that_a_category_explains():
    rng = np.random.default_rng(0)
    group = rng.random(400) < 0.5
    x = rng.normal(5 * group)
    column = Schema.measure(pd.DataFrame({"x": x, "group": group}), {}).numbers["x"]
    assert straightness(column, x, np.positive) > 0.999
    assert straightness(Number.measure(x), x, np.positive) < 0.99


def test_a_value_just_past_a_supposed_bound_is_not_absurd():
    column = Number.measure(np.random.default_rng(0).beta(2, 2, 500).round(3))
    edge, past = column.encode(np.array([column.high, column.high + 0.05]))[0]
    assert 0 < past - edge < 1
