"""Sliders and choices whose labels are never cut short, and whose readouts are exact."""

import math
from collections.abc import Iterable, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import ipywidgets


def _rounded(value: float, places: int) -> float:
    """As a browser rounds, with halves away from zero."""
    return float(Decimal(value).scaleb(places).to_integral(ROUND_HALF_UP).scaleb(-places))


def _places(value: float) -> int:
    return len(f"{value:.12f}".rstrip("0").partition(".")[2])


class _Slider(ipywidgets.FloatSlider):
    """Its readout grows to show a value between notches, to a thousandth of a notch or finer."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.observe(lambda _: self._fit_readout(), "value")
        self._fit_readout()

    def get_interact_value(self) -> float:
        return _rounded(self.value, _places(self.step) + 3)

    def _fit_readout(self) -> None:
        self.readout_format = f".{max(_places(self.step), _places(self.get_interact_value()))}f"


class _LogSlider(ipywidgets.FloatLogSlider):
    """Gives three significant figures."""

    def get_interact_value(self) -> float:
        return _rounded(self.value, 2 - math.floor(math.log10(self.value)))


class _WholeLogSlider(ipywidgets.FloatLogSlider):
    def get_interact_value(self) -> int:
        return int(_rounded(self.value, 0))


def _labelled(label: str, width: str = "440px") -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "initial"},
        "layout": {"width": width, "max_width": "100%"},
    }


def _start(low: float, high: float, value: float | None) -> float:
    if not low < high:
        raise ValueError(f"A slider runs from low to high, not from {low} to {high}.")
    if value is not None and not low <= value <= high:
        raise ValueError(f"A slider from {low} to {high} cannot start at {value}.")
    return low if value is None else value


def slider(
    label: str,
    low: float,
    high: float,
    value: float | None = None,
    *,
    step: float | None = None,
    live: bool = True,
) -> ipywidgets.ValueWidget:
    """A slider that starts at `value`, or at `low`. Whole-number arguments give whole numbers.

    It acts while it is dragged, or only on release with `live=False`.
    """
    value = _start(low, high, value)
    common = {"min": low, "max": high, "value": value, "continuous_update": live}
    if all(isinstance(number, int) for number in (low, high, value, step or 1)):
        return ipywidgets.IntSlider(step=step or 1, **common, **_labelled(label))
    step = step or 10.0 ** math.floor(math.log10((high - low) / 20))
    return _Slider(step=step, **common, **_labelled(label))


def log_slider(
    label: str, low: float, high: float, value: float | None = None, *, live: bool = True
) -> ipywidgets.FloatLogSlider:
    """A slider on a logarithmic scale, with ten notches to each factor of ten.

    Whole-number arguments give whole numbers, and others give three significant figures.
    """
    if low <= 0:
        raise ValueError(f"A logarithmic slider must start above zero, not at {low}.")
    value = _start(low, high, value)
    whole = all(isinstance(number, int) for number in (low, high, value))
    return (_WholeLogSlider if whole else _LogSlider)(
        min=math.log10(low),
        max=math.log10(high),
        value=value,
        step=0.1,
        readout_format="d" if whole else ".3" if high < 1000 else ".3r",
        continuous_update=live,
        **_labelled(label),
    )


def choice(
    label: str, options: Iterable[Any] | Mapping[str, Any], value: Any = None
) -> ipywidgets.Dropdown:
    """A menu of values, or of a dictionary's labels, that starts at `value` or at the first."""
    listed = list(options.items() if isinstance(options, Mapping) else options)
    start = {} if value is None else {"value": value}
    return ipywidgets.Dropdown(options=listed, **start, **_labelled(label, width="max-content"))


def check_fits(name: str, control: ipywidgets.ValueWidget, value: Any) -> None:
    """Refuse a value that the control cannot take. A slider would clip it without a word."""
    if hasattr(control, "options"):
        allowed = [item[1] if isinstance(item, tuple) else item for item in control.options]
        if value not in allowed:
            raise ValueError(f"{name} must be one of {allowed}, not {value!r}.")
    elif hasattr(control, "min"):
        low, high = control.min, control.max
        if isinstance(control, ipywidgets.FloatLogSlider):
            low, high = (float(f"{control.base**end:.12g}") for end in (low, high))
        if not low <= value <= high:
            raise ValueError(f"{name} must be between {low:g} and {high:g}, not {value!r}.")
        if isinstance(control.get_interact_value(), int) and value != int(value):
            raise ValueError(f"{name} must be a whole number, not {value!r}.")
