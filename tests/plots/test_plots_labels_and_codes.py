"""The figures of lessons 15 and 16 draw the numbers that they are given."""

import numpy as np

from vaelib import plots

CENTRES = np.array([[0.0, 0.0], [2.0, 4.0]])


def test_each_method_gets_its_runs_and_their_mean():
    ax = plots.accuracies({"one": [0.5, 0.6, 1.0], "$two$": [0.25]})
    assert [list(line.get_xdata()) for line in ax.lines[:3:2]] == [[0.5, 0.6, 1.0], [0.25]]
    assert [text.get_text() for text in ax.child_axes[0].get_yticklabels()] == ["70.0%", "25.0%"]


def test_a_bead_reaches_two_standard_deviations_each_way():
    ax = plots.beads(CENTRES, CENTRES, np.array([0.5, 0.25]), np.array([0, 1]))
    assert [(*p.center, p.width, p.height) for p in ax.patches] == [(0, 0, 2, 1), (2, 4, 2, 1)]


def test_a_soft_code_lies_between_its_centres_and_a_bar_spans_the_spread():
    soft, estimates = np.array([[0.75, 0.25]]), {"one": np.array([1.0, 5.0])}
    left, right = plots.soft_codes(CENTRES, CENTRES, soft, estimates, 2.0)
    assert left.collections[-1].get_offsets().tolist() == [[0.5, 1.0]]
    assert right.collections[0].get_segments()[0][:, 0].tolist() == [1.0, 5.0]


def test_bias_is_on_the_left_and_variance_on_the_right():
    row = plots.bias_and_variance([0.1, 1], {"one": [0, 1]}, {"one": [30, 2]})
    assert [list(ax.lines[0].get_ydata()) for ax in row] == [[0, 1], [30, 2]]
