"""The scikit-learn face of the table model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils import estimator_checks

from vaelib import datasets, log_likelihood
from vaelib.estimator import VAEEstimator


@pytest.fixture(scope="module")
def penguins():
    return datasets.read_table(datasets.PENGUINS)


@pytest.fixture(scope="module")
def fitted(penguins):
    return VAEEstimator(epochs=30, samples=50, random_state=0).fit(penguins)


@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_it_passes_every_check_of_scikit_learn(monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check is skipped.
    model = VAEEstimator(2, hidden=(4,), epochs=2, samples=8, random_state=0)
    results = estimator_checks.check_estimator(model, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] != "passed"}
    estimator_checks.check_dataframe_column_names_consistency("VAEEstimator", model)
    estimator_checks.check_set_output_transform_pandas("VAEEstimator", model)


def test_a_table_with_gaps_and_categories_is_scored_encoded_and_sampled(penguins, fitted):
    scores = fitted.score_samples(penguins)
    assert np.array_equal(scores, log_likelihood(fitted.vae_, penguins, samples=50))
    assert np.isfinite(scores).all() and fitted.score(penguins) == scores.mean()
    assert np.allclose(fitted.transform(penguins), fitted.vae_.encode(penguins)[0], atol=1e-4)
    assert fitted.transform(penguins).shape == (344, len(fitted.get_feature_names_out()))
    rows = fitted.sample(20, given={"species": "Gentoo"}, random_state=1)
    assert rows.dtypes.equals(penguins.dtypes) and set(rows["species"]) == {"Gentoo"}
    assert not fitted.sample(20).equals(fitted.sample(20))
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).score_samples(penguins), scores)


@pytest.mark.parametrize("method", ["score_samples", "transform"])
def test_a_rows_result_is_the_same_in_any_company(penguins, fitted, method):
    ask = getattr(fitted, method)
    whole, rng = ask(penguins), np.random.default_rng(0)
    for count in [1] * 10 + [2, 7, 33, 401]:
        some = rng.integers(344, size=count)
        assert np.allclose(ask(penguins.iloc[some]), whole[some], rtol=0, atol=1e-10)


@pytest.mark.parametrize("form", [np.asarray, lambda table: table.to_numpy().tolist()])
def test_an_array_of_words_and_numbers_gives_the_same_model(penguins, fitted, form):
    model = VAEEstimator(epochs=30, samples=50, random_state=0).fit(form(penguins))
    assert np.allclose(model.score_samples(form(penguins)), fitted.score_samples(penguins))
    assert isinstance(model.sample(3), np.ndarray) and model.sample(3).shape == (3, 8)


def test_scores_are_near_the_true_density_in_the_users_units():
    truth = stats.multivariate_normal([100, 0], [[400, 1.6], [1.6, 0.01]])
    train, test = truth.rvs(1000, random_state=0), truth.rvs(1000, random_state=1)
    model = VAEEstimator(epochs=100, samples=100, random_state=0).fit(train)
    assert model.score(test) == pytest.approx(truth.logpdf(test).mean(), abs=0.15)


def test_an_arrays_counter_is_a_feature_and_a_tables_is_not():
    x = np.c_[np.arange(50), np.random.default_rng(0).normal(size=50)]
    assert not VAEEstimator(epochs=1).fit(x).vae_.set_aside
    assert [*VAEEstimator(epochs=1).fit(pd.DataFrame(x, columns=["n", "x"])).vae_.set_aside] == [
        "n"
    ]


def test_a_grid_search_prefers_the_better_model(penguins):
    model, folds = VAEEstimator(samples=50, random_state=0), KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(model, {"epochs": [1, 60]}, cv=folds, error_score="raise").fit(penguins)
    assert search.best_params_ == {"epochs": 60}


def test_misuse_is_refused(penguins, fitted):
    with pytest.raises(NotFittedError):
        VAEEstimator().sample()
    with pytest.raises(ValueError, match="same order"):
        fitted.transform(penguins.iloc[:, ::-1])
    with pytest.raises(ValueError, match="finite numbers"):
        fitted.score(penguins.assign(body_mass_g=np.inf))
