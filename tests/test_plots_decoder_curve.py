"""The figures of the training, reconstruction and generation lessons show what they are given."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from vaelib import datasets, plots

X = datasets.semicircle(200, seed=0)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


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
