"""The table model as people use it: with every type of column, and carelessly."""

import decimal
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from vaelib import VAE, diagnose, elbo, fit, load, log_likelihood, save
from vaelib.training import Run

N = 200


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    columns = {
        "id": np.arange(N),
        "blank": np.nan,
        7: rng.normal(size=N).astype("float32"),
        ("a", 1): pd.array(rng.poisson(3, N), "Int64"),
        "month": rng.integers(1, 13, N).astype("uint8"),
        "paid": rng.lognormal(size=N).round(2) * (rng.random(N) < 0.5),
        "price": [decimal.Decimal(int(k)) / 10 for k in rng.integers(0, 500, N)],
        "flag": rng.random(N) < 0.3,
        "maybe": pd.array(rng.random(N) < 0.3, "boolean"),
        "level": pd.Categorical(rng.choice(["low", "high"], N), ["low", "mid", "high"], True),
        "band": pd.cut(rng.normal(size=N), 3),
        "text": rng.choice(["x", "y", "z"], N),
        "same": 3.5,
        "day": pd.date_range("2020", periods=N),
        "time": pd.date_range("2020", periods=N, tz="UTC"),
    }
    return pd.DataFrame(columns).set_axis(np.arange(N) // 2)


@pytest.fixture(scope="module")
def gappy(table):
    return table.mask(np.random.default_rng(0).random(table.shape) < 0.2)


@pytest.fixture(scope="module")
def vae(table):
    vae = VAE.for_table(table, kinds={"time": "number"}, hidden=(16,), seed=0)
    fit(vae, table, epochs=30, seed=0, progress=False)
    return vae


def test_printing_says_what_became_of_each_column(vae):
    assert [*vae.set_aside] == ["id", "blank", "day"]
    for words in "row numbers", "no values", "dates", "much repeated: 0", "from 1 to 12", "a flag":
        assert words in str(vae)


def test_kinds_overrule(table):
    kinds = {"id": "number", "month": "category", "text": "ignore"}
    schema = VAE.for_table(table, kinds=kinds).schema
    assert "id" in schema.numbers and "month" in schema.categories and "text" in schema.set_aside


def test_samples_have_the_tables_types_and_only_possible_values(vae, table):
    rows = vae.sample(3000, seed=0)
    assert [*rows] == [*table] and [*rows.dtypes][1:] == [*table.dtypes][1:]
    assert [name for name in rows if rows[name].isna().any()] == [*vae.set_aside]
    for name in "month", ("a", 1), "level", "band", "text", "same":
        assert set(rows[name]) <= set(table[name])
    assert rows.paid.min() == 0 and rows.paid.equals(rows.paid.round(2))
    assert abs((rows.paid == 0).mean() - (table.paid == 0).mean()) < 0.15
    assert rows.time.between(table.time.min(), table.time.max()).all()


@pytest.mark.parametrize("draws", [None, 2])
def test_impute_changes_only_the_gaps(vae, gappy, draws):
    gappy = gappy[gappy.columns[::-1]].assign(extra=1)
    before, result = gappy.copy(), vae.impute(gappy, draws=draws)
    assert_frame_equal(gappy, before)
    for filled in result if draws else [result]:
        assert_frame_equal(filled.mask(gappy.isna().to_numpy()), gappy)
        assert {name for name in filled if filled[name].isna().any()} == {*vae.set_aside}
    if draws:
        assert not result[0].equals(result[1]) and result[0].month.isin(range(1, 13)).all()


def test_impute_takes_whole_tables_and_empty_rows(vae, table):
    assert_frame_equal(vae.impute(table), table)
    filled = vae.impute(pd.DataFrame(np.nan, [0], table.columns))
    assert filled.drop(columns=[*vae.set_aside]).notna().all(axis=None)
    narrow = table[:2].assign(text=pd.Categorical(["new", None]))
    assert vae.impute(narrow).text.iloc[1] in ("x", "y", "z")


def test_a_rows_answers_are_the_same_in_any_company(vae, gappy):
    some, turned = slice(3, 9), gappy[gappy.columns[::-1]]
    scores = log_likelihood(vae, gappy[:20], samples=50)
    assert np.allclose(log_likelihood(vae, turned[some], samples=50), scores[some], atol=1e-3)
    assert np.allclose(log_likelihood(vae, gappy.iloc[3], samples=50), scores[3], atol=1e-3)
    assert np.allclose(vae.impute(gappy[some]).paid, vae.impute(gappy)[some].paid, atol=0.01)
    assert vae.reconstruct(turned[some]).index.equals(gappy.index[some])


def test_a_saved_model_is_whole_and_trains_on(vae, gappy, tmp_path):
    save(vae, tmp_path / "table.vae")
    first, again = vae.copy(), load(tmp_path / "table.vae")
    assert str(again) == str(vae)
    for model in first, again:
        assert fit(model, gappy, epochs=2, seed=1, progress=False).beta.min() == 1
    assert_frame_equal(again.sample(50, seed=0), first.sample(50, seed=0))
    assert_frame_equal(again.impute(gappy), first.impute(gappy))


def test_a_released_file_gives_the_answers_that_it_gave():
    folder = Path(__file__).parents[1] / "fixtures"
    known = json.loads((folder / "version-2-table.json").read_text())
    vae, rows = load(folder / "version-2-table.vae"), pd.DataFrame(known["rows"])
    assert np.allclose(vae.encode(rows)[0], known["codes"], atol=1e-4)
    assert np.allclose(elbo(vae, rows, samples=20_000), known["scores"], atol=0.1)


def test_a_damaged_column_is_refused(vae, tmp_path):
    save(vae, tmp_path / "a.vae")
    with zipfile.ZipFile(tmp_path / "a.vae") as good, zipfile.ZipFile(tmp_path / "b", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b'"step": ', b'"step": -'))
    with pytest.raises(ValueError, match=r"damaged.*column 7"):
        load(tmp_path / "b")


def test_a_run_in_instalments_has_the_same_defaults(vae, table):
    model = VAE.for_table(table, kinds={"time": "number"}, hidden=(16,), seed=0)
    run = Run(model, table, epochs=30, seed=0, progress=False)
    while not run.done:
        run.advance(7)
    assert_frame_equal(model.sample(5, seed=0), vae.sample(5, seed=0))


@pytest.mark.parametrize(
    "tiny",
    [
        pd.DataFrame({"a": [1.5], "b": ["x"]}),
        pd.Series([1.5, 2, 4], name="a"),
        np.eye(3) * [1, 2, 3],
    ],
    ids=["one row", "a series", "an array"],
)
def test_the_smallest_tables_work(tiny):
    vae = VAE.for_table(tiny, hidden=(), seed=0)
    fit(vae, tiny, epochs=2, seed=0, progress=False)
    assert np.isfinite(log_likelihood(vae, tiny, samples=10)).all()
    assert vae.sample(2, seed=0).notna().all(axis=None)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda vae, t: VAE.for_table(t[["paid", "paid"]]), "repeats the names"),
        (lambda vae, t: VAE.for_table(t[:0]), "no rows"),
        (lambda vae, t: VAE.for_table(t[["id", "blank"]]), "no column to model"),
        (lambda vae, t: VAE.for_table("penguins.csv"), "read_table"),
        (lambda vae, t: VAE.for_table(np.zeros((2, 501))), "limit is 500"),
        (lambda vae, t: VAE.for_table(t, kinds={"moth": "number"}), "moth"),
        (lambda vae, t: VAE.for_table(t, kinds={"month": "count"}), "one of 'number'"),
        (lambda vae, t: VAE.for_table(t, kinds={"text": "number"}), "'text' takes finite numbers"),
        (lambda vae, t: VAE.for_table(t.assign(paid=np.inf)), "row 0 has inf"),
        (lambda vae, t: VAE.for_table(t).sample(1), "not been trained"),
        (lambda vae, t: vae.impute(t.drop(columns="flag")), "lacks the model's columns 'flag'"),
        (lambda vae, t: vae.impute(t, draws=10**6), "at most"),
        (lambda vae, t: log_likelihood(vae, t, samples=10**9), "at most"),
        (lambda vae, t: vae.sample(1, given={"month": 13}), "cannot be 13"),
        (lambda vae, t: vae.sample(1, given={"month": 2.5}), "cannot be 2.5"),
        (lambda vae, t: vae.sample(1, given={"text": "q"}), "cannot be 'q'"),
        (lambda vae, t: vae.sample(1, given={"id": 1}), "given names 'id'"),
        (lambda vae, t: vae.sample(1, given={"text": ["x", "y"]}), "one value"),
        (lambda vae, t: diagnose(vae, t), "for_table"),
    ],
)
def test_a_mistake_is_named(vae, table, mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(vae, table)
