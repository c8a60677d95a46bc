"""A few wild cells stop `fit`, which names them. Data that are merely heavy-tailed train."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_digits, load_wine

from vaelib import VAE, datasets, fit
from vaelib.datasets.strays import refuse_strays, strays

X = datasets.semicircle(1000, seed=0)
TAILS = {
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "log-normal": lambda rng, n: rng.lognormal(0, 3, n),
    "Pareto": lambda rng, n: rng.pareto(0.5, n),
    "counts": lambda rng, n: rng.zipf(2, n) * 1.0,
    "mostly zero": lambda rng, n: (rng.random(n) < 0.03) * rng.lognormal(5, 2, n).round(2),
    "rare flag": lambda rng, n: (np.arange(n) == 7) * 1.0,
    "doses": lambda rng, n: rng.choice([0.0, 1, 10, 1000], n),
    "far cluster": lambda rng, n: rng.normal(size=n) + 1000 * (np.arange(n) % 4 == 0),
}


@pytest.mark.parametrize("count", [1, 2, 7, 20])
def test_fit_names_every_cell_by_the_tables_index_and_changes_nothing(count):
    table = pd.DataFrame(X.copy(), index=np.arange(1000)[::-1] + 5000, columns=["u", "v"])
    cells = [(5000 + 37 * k, "uv"[k % 3 > 0]) for k in range(count)]
    for cell in cells:
        table.loc[cell] = -9999
    vae = VAE(2, 1, seed=0)
    with pytest.raises(ValueError, match="missing") as caught:
        fit(vae, table)
    assert str(caught.value).count("-9999") == count
    assert all(f"-9999 in row {row}, column {name}" in str(caught.value) for row, name in cells)
    assert vae.columns is None and vae.fingerprint() == vae.first_weights


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.floats(1.5, 12), min_size=1, max_size=20), st.integers(-200, 200))
def test_typos_of_any_sizes_are_found_in_any_unit(powers, unit):
    column = X[:, 1].copy()
    column[: len(powers)] = 10 ** np.array(powers) * (-1) ** np.arange(len(powers))
    assert strays(column * 10.0**unit).tolist() == list(range(len(powers)))


@pytest.mark.parametrize(("code", "count"), [(-999, 300), (9999, 1), (-32768, 50)])
@pytest.mark.parametrize("column", [X[:, 0], np.arange(1000) % 5, np.arange(1000) % 2])
def test_a_code_is_found_however_often_it_is_used(column, code, count):
    x = np.r_[column, [code] * count][:, None].astype(float)
    with pytest.raises(ValueError, match=f"{code} in row 1000, column 0"):
        refuse_strays("x", x, x, None)


def test_given_rows_validation_rows_and_a_second_fit_are_checked_too():
    spoilt, vae = np.r_[X[:-1], [[0.5, -9999]]], VAE(2, 1, seed=0)
    with pytest.raises(ValueError, match=r"given has .* row 999"):
        fit(VAE(2, 1, n_given=2), X, given=spoilt)
    with pytest.raises(ValueError, match=r"In validation: .* row 999"):
        fit(vae, X, validation=spoilt)
    fit(vae, X, epochs=1, starts=1)
    with pytest.raises(ValueError, match="row 999"):
        fit(vae, spoilt)


@pytest.mark.parametrize("name", TAILS)
def test_heavy_tails_train(name):
    rng = np.random.default_rng(0)
    assert not any(len(strays(TAILS[name](rng, n))) for n in [100, 1000] * 100)
    x = np.c_[X, TAILS[name](rng, 1000)]
    history = fit(VAE(3, 2, seed=0), x, epochs=20, starts=1, seed=0)
    assert history.elbo[-1] > history.elbo[0]


@pytest.mark.parametrize("table", [load_wine, load_breast_cancer, load_digits])
def test_real_tables_have_no_strays(table):
    assert not any(len(strays(column)) for column in table().data.T)


@pytest.mark.parametrize(
    ("values", "counts"),
    [
        ([1, 2, 3, 40], [12, 5, 12, 1]),
        ([0.1, 0.2, 0.3, 5], [12, 5, 12, 1]),
        ([0, 1, 10, 1000], [7, 9, 13, 1]),
        ([0, 1, 10, 1000], [8, 7, 12, 3]),
        ([0, 1, 12], [15, 14, 1]),
    ],
)
def test_ties_in_a_short_column_are_no_proof_that_its_rare_value_is_wrong(values, counts):
    column = np.repeat(np.array(values, float), counts)
    assert not len(strays(column))
    for wrong in -999, 1e7:
        assert strays(np.r_[column[: -counts[-1]], wrong]).tolist() == [30 - counts[-1]]
