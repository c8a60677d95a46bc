"""The training panels' picture, from scenes made by hand."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from vaelib.plots.dashboard import Dashboard
from vaelib.widgets.scenes import blank_scene

BLANK = blank_scene(((0, 1), (0, 1)), n_latent=2, epochs=100)


def run(bounds):
    bounds = np.asarray(bounds, dtype=float)
    epoch = 1 + np.arange(len(bounds))
    return SimpleNamespace(epoch=epoch, elbo=bounds, reconstruction=bounds, kl=0 * bounds)


def drawn(**parts):
    dashboard = Dashboard()
    dashboard.draw(replace(BLANK, **parts))
    return dashboard.figure.axes


def notes(axes):
    return [ax.texts[0].get_text() for ax in axes]


@pytest.mark.parametrize("n_latent", [1, 2])
def test_points_outside_the_axes_are_counted(n_latent):
    points = np.array([[0.5, 0.5], [0.5, 1.1], [-9, 0.5], [np.nan, 0]])
    axes = drawn(x=points[:2], reconstruction=points, samples=points, codes=points[:, :n_latent])
    assert notes(axes) == ["4 outside", "3 outside", "2 outside", "", "", ""]


@pytest.mark.parametrize("bad", [-8, -1e3, -1e20])
def test_a_bad_run_does_not_flatten_the_next(bad):
    good = run(np.linspace(0, 1.5, 100))
    assert drawn(history=good, previous=run([bad] * 100))[3].get_ylim() == (-1, 2)


def test_a_poor_run_stays_in_view_beside_a_good_one():
    assert drawn(history=run([1.5] * 100), previous=run([-1.5] * 100))[3].get_ylim() == (-2, 2)


def test_a_wild_stretch_leaves_the_rest_readable_and_is_named():
    axes = drawn(history=run([1.5] * 90 + [-1e9] * 10), epoch=95)
    assert axes[3].get_ylim() == (-1, 2)
    assert notes(axes)[3:] == ["off the chart", "off the chart", ""]
