"""The slider-and-picture panel, driven from code."""

import base64
import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from vaelib import widgets
from vaelib.widgets import outer


def line(slope, offset=0):
    if slope > 4:
        raise RuntimeError("too <b>steep</b>")
    _, ax = plt.subplots(figsize=(2, 1.5))
    ax.plot([0, 1], [offset, offset + slope])
    return ax


@pytest.fixture
def panel():
    return widgets.explore(
        line, slope=widgets.slider("Slope", 0.0, 5.0, 1.0), offset=widgets.slider("Offset", 0, 9)
    )


def test_moving_a_slider_redraws_at_the_same_size_and_leaves_no_figure_open(panel):
    figures, before = plt.get_fignums(), panel.picture
    panel.controls["slope"].value = 3
    assert list(panel.result.lines[0].get_ydata()) == [0, 3]
    assert panel.picture != before and panel.picture.size == before.size
    assert plt.get_fignums() == figures


def test_the_old_picture_is_marked_for_as_long_as_the_new_one_takes(panel):
    marks = []
    panel.image.observe(lambda change: marks.append(change.new), "_dom_classes")
    panel.set(slope=2)
    with pytest.raises(RuntimeError):
        panel.set(slope=5)
    assert ["vae-busy" in classes for classes in marks] == [True, False, True, False]


def test_set_moves_several_sliders_with_one_drawing():
    calls = []
    panel = widgets.explore(
        lambda **values: (line(**values), calls.append(values)),
        slope=widgets.log_slider("Slope", 0.003, 3, 1),
        offset=widgets.choice("Offset", {"none": 0, "some": 2}),
    )
    panel.set(slope=3, offset=2)
    assert calls == [{"slope": 1, "offset": 0}, {"slope": pytest.approx(3), "offset": 2}]
    assert list(panel.axes[0].lines[0].get_ydata()) == pytest.approx([2, 5])


def test_a_broken_callback_is_shown_as_text_and_raised(panel):
    picture = bytes(panel.image.value)
    with pytest.raises(RuntimeError):
        panel.controls["slope"].value = 5
    with pytest.raises(RuntimeError):
        panel.set(slope=5)
    assert "too &lt;b&gt;steep" in panel._alert.value
    assert bytes(panel.image.value) == picture
    panel.set(slope=2)
    assert panel.error == ""


def test_an_interrupt_puts_the_controls_back_to_match_the_picture():
    def draw(slope):
        if slope == 3:
            raise KeyboardInterrupt
        return line(slope)

    panel = widgets.explore(draw, slope=widgets.slider("Slope", 0, 4))
    panel.set(slope=2)
    with pytest.raises(KeyboardInterrupt):
        panel.controls["slope"].value = 3
    assert panel.values == {"slope": 2} and "Interrupted" in panel.error


@settings(derandomize=True, deadline=None, max_examples=60)
@given(share=st.floats(0, 1), high=st.sampled_from([0.15, 5.0, 300.0]), log=st.booleans())
def test_the_value_in_use_is_the_one_in_the_readout(share, high, log):
    control = (widgets.log_slider if log else widgets.slider)("Rate", 0.01, high)
    control.value = 0.01 + share * (high - 0.01)
    used = control.get_interact_value()
    assert used == float(format(control.value, control.readout_format))
    assert used == pytest.approx(control.value, rel=0.005, abs=0 if log else control.step / 1000)


def test_a_logarithmic_slider_of_whole_numbers_gives_only_those():
    panel = widgets.explore(lambda k: (line(1), k), k=widgets.log_slider("K", 1, 100, 3))
    for position, k in (10**0.1, 1), (2.5, 3), (10**1.5, 32):
        panel.controls["k"].value = position
        assert panel.result[1] == k and isinstance(panel.result[1], int)
    with pytest.raises(ValueError, match="whole number"):
        panel.set(k=2.5)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"offset": 1, "slope": 6}, "between 0 and 5"),
        ({"slope": float("nan")}, "between 0 and 5"),
        ({"offset": 1.5}, "whole number"),
        ({"slop": 1}, "No control is called 'slop'"),
    ],
)
def test_a_refused_setting_moves_nothing(panel, values, cause):
    with pytest.raises(ValueError, match=cause):
        panel.set(**values)
    assert panel.values == {"slope": 1, "offset": 0}


def test_mistakes_in_building_a_panel_are_named():
    with pytest.raises(TypeError, match="must return the axes"):
        widgets.explore(lambda: None)
    with pytest.raises(TypeError, match="slope must be a control"):
        widgets.explore(line, slope=(0, 1))


def test_the_bundle_holds_the_view_the_picture_and_stable_text(panel, monkeypatch):
    shown = []
    monkeypatch.setattr(outer, "display", lambda data, **_: shown.append(data))
    panel._ipython_display_()
    bundle, stand_in = shown
    assert bundle["image/png"] in stand_in["text/html"]
    assert bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == panel.widget.model_id
    assert bundle["text/plain"] == "<Interactive panel: slope, offset>"
    snapshot = Image.open(io.BytesIO(base64.b64decode(bundle["image/png"])))
    assert np.array_equal(snapshot, panel.picture)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(low=st.floats(1e-6, 1), factor=st.floats(2, 1e4), log=st.booleans())
def test_a_slider_starts_where_it_is_told(low, factor, log):
    make = widgets.log_slider if log else widgets.slider
    value = low * factor**0.5
    assert make("Rate", low, low * factor, value).value == pytest.approx(value)
