"""The general figures draw the numbers that they are given, and say what they leave out."""

from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from vaelib import datasets, plots
from vaelib.plots import style

X = datasets.semicircle(200, seed=0)
CURVE = datasets.semicircle(200, noise=0, seed=0)


def dots(ax, layer=0):
    return np.asarray(ax.collections[layer].get_offsets())


def texts(ax):
    return [text.get_text() for text in ax.findobj(Text)]


def run(elbo):
    elbo = np.asarray(elbo, dtype=float)
    kl = np.linspace(1, 2, len(elbo))
    return SimpleNamespace(
        epoch=1 + np.arange(len(elbo)), elbo=elbo, kl=kl, reconstruction=elbo + kl
    )


def test_compare_shows_every_point_on_common_scales():
    clouds = X, CURVE, 3 * X - 1
    axes = plots.compare(*clouds)
    for ax, cloud in zip(axes, clouds, strict=True):
        np.testing.assert_array_equal(dots(ax), cloud)
        assert ax.viewLim.bounds == axes[0].viewLim.bounds
        assert all(ax.viewLim.contains(*point) for point in cloud)


def test_many_columns_are_shown_along_the_datas_principal_components():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 5)) @ rng.normal(size=(5, 5)) * [1, 10, 100, 0, 1e-3] + 7
    data, half, _ = plots.compare(x, x[:50], x)
    np.testing.assert_allclose(abs(dots(data)), abs(PCA(2).fit_transform(scale(x))), atol=1e-8)
    np.testing.assert_allclose(dots(half), dots(data)[:50], atol=1e-8)
    assert data.get_xlabel() == "principal component 1"


def test_a_table_is_read_by_column_name():
    table = pd.DataFrame({"kind": "a", "p": X[:, 0], "q": X[:, 1], "r": 1.0})
    axes = plots.compare(
        table, table[["r", "q", "p"]], table.iloc[:, 1:].values, columns=["q", "p"]
    )
    for ax in axes:
        np.testing.assert_array_equal(dots(ax), X[:, ::-1])
    assert (axes[0].get_xlabel(), axes[0].get_ylabel()) == ("q", "p")


def test_one_column_is_a_histogram_of_unit_area():
    for ax in plots.compare(X[:, 0], X[:, :1], X[:, 1]):
        heights, edges, _ = ax.patches[0].get_data()
        assert heights @ np.diff(edges) == pytest.approx(1)


def test_rows_that_are_not_drawn_are_counted_on_the_figure():
    x = np.zeros((1_000_000, 2))
    for ax in plots.points(x), plots.codes(x), *plots.compare(x, x, x):
        assert len(dots(ax)) == 5000
        assert "5,000 of 1,000,000 rows shown" in texts(ax)
    assert "300 of 1,000,000 rows shown" in texts(plots.projection(x, x))
    assert "2 of 3 rows shown" in texts(plots.points([[0, 1], [np.nan, 2], [3, 4]]))


@pytest.mark.parametrize(
    "draw",
    [
        plots.points,
        lambda x: plots.codes(x, ax=plt.subplots(figsize=(3.5, 6))[1]),
        lambda x: plots.projection(x, x),
        lambda x: plots.latent_map(x, np.arange(len(x)) % 2),
        lambda x: plots.compare(x, x, x)[1],
        lambda x: plots.side_by_side(x, {"A title as wide as its panel": 2 * x})[0],
    ],
)
def test_small_print_covers_nothing_and_stays_on_the_figure(draw):
    ax = draw(np.random.default_rng(0).random((6000, 2)))
    ax.figure.draw_without_rendering()
    assert sum("rows shown" in text for text in texts(ax)) == 1
    notes = [text.get_window_extent() for text in ax.texts if text.get_gid()]
    assert notes
    for note in notes:
        assert note.count_overlaps([*notes, ax.bbox, ax.xaxis.get_tightbbox()]) == 1  # itself
        assert ax.figure.bbox.count_contains(note.corners()) == 4


def test_points_outside_the_datas_frame_are_counted_among_those_drawn():
    cloud = np.tile([[0.5, 0.2], [9, 9]], (10_000, 1))
    (ax,) = plots.side_by_side(X, {"half astray": cloud})
    assert f"{np.sum(dots(ax, 1)[:, 0] < 1):,} of 20,000 rows shown" in texts(ax)


def test_thinning_keeps_points_with_their_colours_and_reconstructions():
    x = datasets.ring(20_000, seed=0)
    ax = plots.points(x, colour_by=x[:, 0])
    np.testing.assert_array_equal(ax.collections[0].get_array(), dots(ax)[:, 0])

    ax = plots.points(x, colour_by=np.where(x[:, 0] < 0.5, "left", "right"))
    assert [text.get_text() for text in ax.get_legend().texts] == ["left", "right"]
    assert dots(ax, 0)[:, 0].max() < 0.5 <= dots(ax, 1)[:, 0].min()

    ax = plots.projection(x, 2 * x, CURVE)
    segments = np.array(ax.collections[0].get_segments())
    np.testing.assert_array_equal(segments[:, 1], 2 * segments[:, 0])
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), CURVE)


def test_history_draws_each_term_of_each_run():
    runs = {"slow": run([-3, -2, -1]), "fast": run([0, 1])}
    axes = plots.history(runs, ceiling=1.5)
    for ax, field in zip(axes, ["elbo", "reconstruction", "kl"], strict=True):
        for line, each in zip(ax.lines[:2], runs.values(), strict=True):
            np.testing.assert_array_equal(line.get_ydata(), getattr(each, field))
    assert [text.get_text() for text in axes[0].get_legend().texts] == [*runs, "true density"]
    assert axes[0].get_ylim()[1] > 1.5


def test_a_terrible_first_epoch_does_not_flatten_the_curve():
    (ax,) = plots.history(run([-1e6, *np.linspace(0, 1, 99)]), terms=False)
    low, high = ax.get_ylim()
    assert -3 < low < 0 < 1 < high < 2


def test_one_dimensional_codes_are_drawn_under_the_prior():
    z, bell = plots.codes(X[:, :1]).lines[0].get_data()
    np.testing.assert_allclose(bell, stats.norm.pdf(z))


def test_codes_shows_the_two_dimensions_that_vary_most():
    z = np.random.default_rng(0).normal(size=(50, 4)) * [0.1, 1, 0.01, 2]
    ax = plots.codes(z)
    np.testing.assert_array_equal(dots(ax), z[:, [1, 3]])
    assert [circle.radius for circle in ax.patches] == [1, 2]


def test_density_puts_its_mass_in_the_right_place():
    gaussian = stats.multivariate_normal([1, 12], [0.04, 0.25])
    image = plots.density(gaussian.logpdf, [[0, 5], [4, 15]], resolution=100).images[0]
    left, right, bottom, top = image.get_extent()
    width, height = (right - left) / 100, (top - bottom) / 100
    mass = np.asarray(image.get_array()) * width * height
    assert image.origin == "lower"
    assert mass.sum(axis=0) @ (left + width * np.arange(0.5, 100)) == pytest.approx(1)
    assert mass.sum(axis=1) @ (bottom + height * np.arange(0.5, 100)) == pytest.approx(12)


def test_given_axes_are_used_and_no_figure_is_opened():
    plt.close("all")
    axes = list(Figure().subplots(1, 10))
    assert plots.points(X, ax=axes[0]) is axes[0]
    assert plots.projection(X, CURVE, ax=axes[1]) is axes[1]
    assert plots.codes(X, ax=axes[2]) is axes[2]
    assert plots.density(lambda grid: -grid[:, 0], X, ax=axes[3]) is axes[3]
    assert plots.compare(X, X, X, axes=axes[4:7]) == axes[4:7]
    assert plots.history(run([0, 1]), axes=axes[7:]) == axes[7:]
    assert not plt.get_fignums()


def test_labels_that_look_like_formulas_stay_text():
    bad = "_$x_$"
    table = pd.DataFrame(X, columns=[bad, r"$\nope$"])
    ax = plots.points(table, colour_by=[bad] * len(X), label=bad, title=bad)
    (bound,) = plots.history({bad: run([0, 1])}, terms=False)
    for each in ax, bound:
        each.figure.canvas.draw()  # parsing any of them would raise
        assert [text.get_text() for text in each.get_legend().texts] == [style.literal(bad)]


@settings(derandomize=True, deadline=None)
@given(st.text("$\\_^{}x "))
def test_literal_text_reaches_the_renderer_unchanged(label):
    shown, is_math = Text()._preprocess_math(style.literal(label))
    assert not is_math
    assert shown.removeprefix("\u200b") == label


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: plots.points(np.empty((0, 2))), "at least one of each"),
        (lambda: plots.points(X, columns=["age", 0]), "no numeric column 'age'"),
        (lambda: plots.points(X, colour_by=[1, 2]), "2 values for 200 rows"),
        (lambda: plots.points(X, colour_by=X[:, 0].astype(str)), "at most 12"),
        (lambda: plots.points(np.ones((9, 3))), "not all the same"),
        (lambda: plots.compare(X, X, np.ones((5, 3))), "samples has 3 columns, but x has 2"),
        (lambda: plots.compare(X, X, X, axes=Figure().subplots(2)), "needs 3 axes"),
        (lambda: plots.projection(X, X[:5]), "5 rows, but x has 200"),
        (lambda: plots.history({}), "no runs"),
        (lambda: plots.density(np.mean, X), "1 values for 22,500 rows"),
        (lambda: plots.density(np.sum, X, resolution=10**6), "from 2 to 1000"),
        (lambda: plots.density(np.sum, [[0, 0], [0, 1]]), "width and height"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
