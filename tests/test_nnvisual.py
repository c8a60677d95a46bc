"""The network diagram, read back from the shapes that it draws."""

import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

import nnvisual
from nnvisual import NeuralNetwork


def network(*widths, **options):
    built = NeuralNetwork(**options)
    for width in widths:
        built.add_layer(width)
    return built


def draw(built):
    return built.draw(Figure().subplots())


def circles(ax):
    """The heights of the circles, top first, for each position from left to right."""
    centres = [patch.center for patch in ax.patches if isinstance(patch, Circle)]
    columns = sorted({x for x, _ in centres})
    return [sorted((y for x, y in centres if x == column), reverse=True) for column in columns]


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_it_stands_alone_and_supports_a_star_import(tmp_path):
    (tmp_path / "nnvisual.py").write_bytes(Path(nnvisual.__file__).read_bytes())
    script = (
        "from nnvisual import *; import sys; NeuralNetwork(); assert 'vaelib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.integers(1, 16), min_size=1, max_size=5))
def test_layers_run_left_to_right_centred_and_fully_connected(widths):
    ax = draw(network(*widths))
    heights = circles(ax)
    assert [len(column) for column in heights] == widths
    assert [np.mean(column) for column in heights] == pytest.approx([0] * len(widths))
    assert all(ax.get_ylim()[0] < y < ax.get_ylim()[1] for column in heights for y in column)
    edges = Counter((a[1], b[1]) for a, b in ax.collections[0].get_segments())
    assert edges == Counter((a, b) for one, two in pairwise(heights) for a in one for b in two)


def test_without_axes_it_opens_one_figure():
    plt.close("all")
    ax = network(2, 10, 10, 1, 10, 10, 2).draw()
    assert plt.get_fignums() == [ax.figure.number]
    plt.close("all")
    draw(network(2, 3))
    assert not plt.get_fignums()


def test_wide_layers_are_abbreviated_and_state_their_width():
    ax = draw(network(784, 20, 10**9))
    pixels, code, huge = map(len, circles(ax))
    assert code < pixels <= huge <= 16
    assert texts(ax) == ["784 units", "20 units", "1,000,000,000 units"]
    assert len(circles(draw(network(20, max_units=20)))[0]) == 20


def test_each_edge_is_coloured_by_its_own_weight():
    weights = np.random.default_rng(0).normal(size=(784, 3))
    built = network(784)
    built.add_layer(3, weights=weights)
    ax = draw(built)
    inputs, outputs = circles(ax)
    half = len(inputs) // 2
    shown = np.r_[weights[:half], weights[-half:]]
    lines = ax.collections[1]
    assert len(lines.get_array()) == shown.size
    for (start, end), value in zip(lines.get_segments(), lines.get_array(), strict=True):
        assert value == shown[inputs.index(start[1]), outputs.index(end[1])]
    assert lines.norm(0) == 0.5


def test_heads_and_noise_feed_the_sample():
    built = network(3)
    built.add_heads(2, weights=(np.ones((3, 2)), -np.ones((3, 2))))
    built.add_sample()
    built.add_layer(3)
    built.add_bracket("encoder", 0, 1)
    ax = draw(built)
    assert [len(column) for column in circles(ax)] == [3, 2 + 2, 2 + 1, 3]
    assert sum(isinstance(patch, FancyArrowPatch) for patch in ax.patches) == 3
    assert {"μ", "log σ²", "ε ~ N(0, I)", "z = μ + σε", "encoder"} <= set(texts(ax))
    lines = ax.collections[1]
    assert [np.sign(end[1]) for _, end in lines.get_segments()] == list(lines.get_array())


def test_labels_stay_text():
    built = NeuralNetwork()
    built.add_layer(1, "$x_$")
    built.add_bracket("$x_$", 0, 0)
    ax = draw(built)
    ax.figure.draw_without_rendering()  # parsing the label would raise
    assert texts(ax) == ["$x_$", "$x_$"]


def test_a_layer_cannot_follow_heads_and_the_refusal_changes_nothing():
    built = network(2)
    built.add_heads(1)
    with pytest.raises(ValueError, match="call add_sample"):
        built.add_layer(2)
    assert len(circles(draw(built))) == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: network(0), "at least 1"),
        (lambda: network(2.5), "whole number"),
        (lambda: network(*[1] * 51), "at most 50 layers"),
        (lambda: network(max_units=1000), "from 4 to 100"),
        (lambda: network().draw(), "nothing to draw"),
        (lambda: network().add_layer(1, weights=[[1]]), "first layer"),
        (lambda: network(2).add_layer(3, weights=np.ones((3, 2))), r"\(2, 3\), not \(3, 2\)"),
        (lambda: network(1).add_layer(1, weights=[[np.nan]]), "NaN"),
        (lambda: network(1).add_heads(1, weights=[[[1]]]), "two weight matrices"),
        (lambda: network(2).add_sample(), "call add_heads"),
        (lambda: network(2, 2).add_bracket("all", 0, 2), "there are 2 layers"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
