"""The figures of single lessons show what they are given."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

from vaelib import datasets, plots
from vaelib.engine import T

X = datasets.semicircle(200, seed=0)
CURVE = datasets.semicircle(200, noise=0, seed=0)


def test_a_diverging_path_leaves_the_frame_still():
    ax = plots.descent(lambda w: w[0] ** 2 + w[1] ** 2, {"wild": [[-4, 1], [np.inf, -1e200]]})
    assert ax.get_xlim() == (-5, 2) and np.isfinite(ax.lines[-1].get_xydata()).all()


def test_error_bars_reach_two_standard_deviations():
    ax = plots.uncertainty([[0.3, 0.0]], [[1.0]], [[0.1]])
    assert np.allclose(ax.collections[0].get_segments(), [[[0.3, 0.8], [0.3, 1.2]]])


def test_the_ellipse_reaches_two_standard_deviations_in_a_still_frame():
    near = plots.decoded(X, X, 0.0, [[0.5, 0.1]], [[0.02, 0.05]])[1]
    far = plots.decoded(X, X, 3.0, [[9.0, 9.0]], [[0.02, 0.05]])[1]
    (ellipse,) = near.patches
    assert np.allclose([*ellipse.center, ellipse.width, ellipse.height], [0.5, 0.1, 0.08, 0.2])
    assert near.axis() == far.axis()


def test_points_decoded_past_the_tips_are_still_counted():
    made = np.array([[-0.1, 0.5], [0.5, 0.0], [1.1, 0.5], [1.2, 0.5]])
    grid = plots.code_sources(X, {"codes": (np.arange(4.0), made)})
    heights, edges, _ = grid[0, 2].patches[0].get_data()
    assert (heights * np.diff(edges))[[0, -1]] == pytest.approx([0.25, 0.5])


def test_an_expression_is_drawn_from_its_inputs_to_its_output():
    a, w = T.dscalar("a"), T.dscalar("w")
    ax = plots.expression(T.tanh(w * a + a))
    across = {text.get_text(): text.get_position()[0] for text in ax.texts if text.get_text()}
    assert across["a"] == across["w"] < across["mul"] < across["add"] < across["tanh"]
    assert len(ax.texts) == 5 + 5  # boxes and arrows

    for _ in range(20):
        a = T.tanh(a)
    with pytest.raises(ValueError, match="too large"):
        plots.expression(a)


def test_the_bell_curve_is_marked_at_the_points_density():
    curve, mark = plots.bell_curve(1.5, 0.7, point=0.2).lines
    for line in curve, mark:
        np.testing.assert_allclose(line.get_ydata(), stats.norm.pdf(line.get_xdata(), 1.5, 0.7))


def test_each_draw_is_followed_from_its_cause_to_its_result():
    ax = plots.noise_to_code(X[:5, :1], X[:5, 1:])
    np.testing.assert_array_equal([line.get_xdata() for line in ax.lines], X[:5])

    axes = plots.recipe(X[:, 0], CURVE, X)
    for ax, rows in zip(axes, [X * [1, 0], CURVE, X], strict=True):
        np.testing.assert_array_equal(ax.collections[0].get_offsets(), rows)
        np.testing.assert_array_equal(ax.collections[0].get_array(), X[:, 0])


def test_the_cross_hairs_mark_the_code():
    left, right = plots.code_and_image([1, -2], [0, 0.5, 1, 0], [[0, 0]], [3])
    assert (left.lines[0].get_xdata()[0], left.lines[1].get_ydata()[0]) == (1, -2)
    assert right.images[0].get_array().tolist() == [[0, 0.5], [1, 0]]


def test_the_area_under_the_curve_matches_its_closed_form():
    grey = (np.arange(200) + 0.5) / 200
    left, right = plots.coin_and_curve(0.9, grey, 0.9**grey * 0.1 ** (1 - grey))
    assert [bar.get_height() for bar in left.patches] == pytest.approx([0.1, 0.9])
    assert right.get_title(plt.rcParams["axes.titlelocation"]).endswith(f"{0.8 / np.log(9):.2f}")


def test_every_name_in_the_stub_leads_to_a_figure():
    assert all(callable(getattr(plots, name)) for name in set(plots.__all__) - {"style"})
