"""The figures of pictures put each pixel, image and code where it belongs."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backend_bases import MouseEvent
from matplotlib.figure import Figure

from vaelib import plots


def shade_at(ax, across, up):
    """The pixel under a point given in the axes' own coordinates."""
    ax.apply_aspect()
    event = MouseEvent(
        "motion_notify_event", ax.figure.canvas, *ax.transData.transform((across, up))
    )
    return ax.images[0].get_cursor_data(event)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(1, 12), st.integers(1, 5), st.integers(1, 4))
def test_images_run_in_reading_order_and_end_in_paper(n, across, side):
    x = np.random.default_rng(n).random((n, side * side))
    sheet = plots.images(x, across=across, ax=Figure().subplots()).images[0].get_array()
    for i, row in enumerate(x):
        top, left = side * (i // across), side * (i % across)
        np.testing.assert_array_equal(sheet[top : top + side, left : left + side].ravel(), row)
    assert sheet.sum() == pytest.approx(x.sum())


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(1, 7), st.integers(1, 4), st.integers(2, 5), st.integers(4, 6), st.booleans())
def test_colour_and_oblong_pictures_keep_their_pixels_square(n, across, tall, wide, flat):
    x = np.random.default_rng(n).random((n, tall, wide, 3))
    given = {"x": x.reshape(n, -1), "shape": x.shape[1:]} if flat else {"x": x}
    ax = plots.images(**given, across=across, ax=Figure().subplots())
    sheet = ax.images[0].get_array()
    for i, picture in enumerate(x):
        top, left = tall * (i // across), wide * (i % across)
        np.testing.assert_array_equal(sheet[top : top + tall, left : left + wide], picture)
    assert (1 - sheet).sum() == pytest.approx((1 - x).sum())  # the rest is white
    ax.apply_aspect()
    assert ax.bbox.height / ax.bbox.width == pytest.approx(sheet.shape[0] / sheet.shape[1])


@pytest.mark.parametrize(
    ("x", "shown"),
    [
        (np.full((2, 16), 0.2), [0.8] * 3),
        (np.full((2, 4, 5), 0.2), [0.8] * 3),
        (np.full((2, 4, 5, 1), 0.2), [0.2] * 3),
        (np.full((4, 5, 1), 0.2), [0.2] * 3),
        (np.full((4, 5, 3), [-0.5, 0.2, 1.5]), [0, 0.2, 1]),
        (np.full((2, 4, 5, 3), [0, 51, 255], np.uint8), [0, 0.2, 1]),
    ],
)
def test_digits_are_ink_and_photographs_are_light(x, shown):
    image = plots.images(x).images[0]
    assert image.to_rgba(image.get_array())[0, 0, :3] == pytest.approx(shown, abs=0.005)


def test_each_line_sits_beside_its_own_label_on_a_fixed_scale():
    ax = plots.images({"$x_$": np.full((3, 4), 0.2), "<b>": np.full(4, 0.4)})
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$x_\$", "<b>"]
    assert [shade_at(ax, 0.3, up + 0.1) for up in ax.get_yticks()] == [0.2, 0.4]
    assert ax.images[0].get_clim() == (0, 1)


def test_the_grid_puts_each_image_at_its_code():
    steps = [-1, 0, 2]
    ax = plots.decoded_grid([[10 * a + b] * 4 for b in steps for a in steps], steps)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["−1.0", "0.0", "2.0"]
    for across, a in zip(ax.get_xticks(), steps, strict=True):
        for up, b in zip(ax.get_yticks(), steps, strict=True):
            assert shade_at(ax, across, up) == 10 * a + b


def test_the_map_labels_a_group_where_it_is_alone_and_circles_most_of_the_prior():
    z = np.random.default_rng(0).standard_normal((1500, 2))
    # The sevens lie on both sides, so their middle is among the ones.
    labels = np.where(abs(z[:, 0]) > 0.7, 7, 1)
    ax = plots.latent_map(z, labels)
    np.testing.assert_array_equal(ax.collections[1].get_offsets(), z[labels == 7])
    across = {text.get_text(): abs(text.get_position()[0]) for text in ax.texts}
    assert across["1"] < 0.7 < across["7"]
    inside = np.linalg.norm(z, axis=1) < ax.patches[0].radius
    assert inside.mean() == pytest.approx(0.95, abs=0.02)


def test_a_crowded_map_says_how_much_it_shows():
    ax = plots.latent_map(np.random.default_rng(0).random((9000, 2)), np.arange(9000) % 2)
    assert sum(len(layer.get_offsets()) for layer in ax.collections) == 2000
    assert "2,000 of 9,000 rows shown" in [text.get_text() for text in ax.texts]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.images(np.zeros((2, 5))), "5 pixels, which make no square"),
        (lambda: plots.images(np.zeros((60_000, 4))), "1 to 2,500 images, not 60,000"),
        (lambda: plots.images(np.zeros((2, 3, 8, 8))), r"1 or 3 channels, not \(3, 8, 8\)"),
        (lambda: plots.images(np.zeros((4, 6)), shape=(2, 2, 3)), "pictures are not"),
        (lambda: plots.images(np.zeros((0, 4, 4, 3))), "not 0"),
        (lambda: plots.images({}), "not 0"),
        (lambda: plots.images(np.zeros((2, 4)), across=0), "across must be"),
        (lambda: plots.images({"a": np.zeros(4), "b": np.zeros(9)}), "the same size"),
        (lambda: plots.decoded_grid(np.zeros((5, 4)), [0, 1]), "grid of 4 images, but x has 5"),
        (lambda: plots.latent_map(np.zeros((2, 3)), [0, 1]), "two columns"),
        (lambda: plots.latent_map(np.zeros((2, 2)), ["$", "b"]), "whole numbers from 0 to 11"),
    ],
)
def test_bad_input_is_named_and_leaves_no_figure(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
    assert not plt.get_fignums()
