"""Choosing columns, exporting, plotting and uploading."""

import csv

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaelib import plots
from vaelib.datasets import choose_columns, read_table, write_table

AWKWARD = ["$x_$", "<b>", "=1+1"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    mass = rng.normal(size=30)
    mass[[3, 7]] = np.nan, np.inf
    columns = {
        "column 1": rng.integers(10**6, 10**7, 30),
        "row": np.arange(30),
        "patientID": rng.integers(0, 9, 30),
        "name": ["a", None, "c"] * 10,
        "mass": mass,
        "mass again": mass,
        "acid": rng.integers(0, 9, 30),
        "income": rng.integers(10**6, 10**7, 30),
        "one": 1.0,
        "rare": [1.5, 2.5] + [np.nan] * 28,
        "zip": ["01", "02"] * 15,
    }
    return pd.DataFrame(columns, index=[5, 5, *range(28)])


def test_the_choice_says_what_it_set_aside(table):
    choice = choose_columns(table)
    assert list(choice.x) == ["mass", "acid", "income"]
    assert choice.set_aside == {
        "column 1": "identifiers",
        "row": "row numbers",
        "patientID": "identifiers",
        "name": "not numbers",
        "mass again": "a copy of 'mass'",
        "one": "constant",
        "rare": "mostly missing",
        "zip": "not numbers",
    }
    assert "constant: 'one'" in repr(choice)
    assert "Incomplete rows set aside: 2" in repr(choice)


def test_measurements_are_not_taken_for_identifiers():
    rng = np.random.default_rng(0)
    measured = {
        "population": np.sort(rng.choice(10**6, 30, replace=False)),
        "heat index": rng.integers(80, 90, 30),
        "key": rng.integers(0, 12, 30),
        "paid": rng.choice(900, 30, replace=False),
    }
    labels = {
        "patient": rng.permutation(30) + 101,
        "ID_student": rng.integers(0, 9, 30),
        "userid": rng.integers(0, 9, 30),
        "ticket no": rng.choice(900, 30, replace=False),
    }
    choice = choose_columns(pd.DataFrame(measured | labels))
    assert choice.set_aside == dict.fromkeys(labels, "identifiers")
    assert list(choose_columns(pd.DataFrame({"cancer_no": [35, 61, 8]})).x) == ["cancer_no"]


def test_dates_are_not_turned_into_numbers():
    table = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", None]), "x": [1.5, 2.5]})
    with pytest.raises(ValueError, match="'day' holds times"):
        choose_columns(table, include=["day"])


def test_export_keeps_a_named_index_and_refuses_a_workbook_name(tmp_path):
    means = pd.Series([1.5, 2.5], pd.Index(["a", "b"], name="kind"), name="x")
    written = pd.read_csv(write_table(means, tmp_path / "means.csv"))
    assert written.to_dict("list") == {"kind": ["a", "b"], "x": [1.5, 2.5]}
    with pytest.raises(ValueError, match="writes CSV"):
        write_table(means, tmp_path / "means.xlsx")


def test_the_learner_overrules(table):
    choice = choose_columns(table, include=["row", "zip"], exclude=["mass", "mass again"])
    assert list(choice.x) == ["row", "acid", "income", "zip"]
    assert len(choice.x) == 30
    for options, message in [
        ({"include": "name"}, "'name' is not numbers"),
        ({"exclude": "Mass"}, "no column 'Mass'"),
        ({"include": "row", "exclude": "row"}, "both"),
        ({"exclude": list(table)}, "No column is left"),
    ]:
        with pytest.raises(ValueError, match=message):
            choose_columns(table, **options)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.none() | st.floats(-9, 9), max_size=20))
def test_results_line_up_with_the_original_rows(cells):
    table = pd.DataFrame({"x": [0.5, *cells]}, dtype=float)
    table.index = table.index // 2
    choice = choose_columns(table, include=["x"])
    pd.testing.assert_series_equal(choice.align(choice.x["x"]), table["x"], check_names=False)
    assert choice.align(choice.x).shape == table.shape


def test_export_keeps_formulas_as_text_and_numbers_as_numbers(tmp_path):
    table = pd.DataFrame([[-1.5, "@SUM(A1)", "é;=2"], [np.nan, " -2+3", "a\r=b"]], columns=AWKWARD)
    path = write_table(table, tmp_path / "out.csv").path
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["$x_$", "<b>", "'=1+1"],
            ["-1.5", "'@SUM(A1)", "é;=2"],
            ["", "' -2+3", "a\r=b"],
        ]
    assert table.iloc[0, 1] == "@SUM(A1)"
    np.testing.assert_array_equal(read_table(path)["$x_$"], table["$x_$"])


def test_export_keeps_whole_numbers_whole_and_counts_what_it_guards(tmp_path):
    columns = {"=n": [3, None], "x": [2.0, -0.5], "big": [1e300, 1], "note": ["-", "@home"]}
    written = write_table(pd.DataFrame(columns, index=[7, 7]), tmp_path / "out.csv")
    rows = written.path.read_text("utf-8-sig").splitlines()[1:]
    assert rows == ['3,2.0,1e+300,"\'-"', '"",-0.5,1.0,"\'@home"']
    assert written.guarded == 3


def test_export_overwrites_only_when_asked(tmp_path):
    (path := tmp_path / "mine.csv").write_text("precious")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_table(pd.DataFrame({"x": [1]}), path)
    assert path.read_text() == "precious"
    write_table(pd.DataFrame({"x": [1]}), path, overwrite=True)
    assert read_table(path)["x"].tolist() == [1]


def test_figures_show_the_numbers_and_keep_names_as_text():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=AWKWARD)
    histogram = plots.marginals(x, x.to_numpy())[0]
    profile = plots.profiles(x, x.iloc[:2])
    score = plots.scores({"$a_$": [1.0, 3.0], "failed": [np.nan]})
    for ax in histogram, profile, score:
        ax.figure.canvas.draw()  # would raise on a name taken for a formula
    assert histogram.patches[0].get_data().values.sum() == pytest.approx(1)
    expected = ((x - x.mean()) / x.std(ddof=0))[:2]
    np.testing.assert_allclose(profile.images[0].get_array(), expected)
    np.testing.assert_allclose(score.collections[0].get_segments()[0][:, 0], [1, 3])
    assert score.texts[-1].get_text() == "no score"
    plt.close("all")
