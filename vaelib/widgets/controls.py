"""Sliders and choices whose labels are never cut short."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import ipywidgets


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
    decimals = len(f"{step:.12f}".rstrip("0").partition(".")[2])
    return ipywidgets.FloatSlider(
        step=step, readout_format=f".{decimals}f", **common, **_labelled(label)
    )


def log_slider(
    label: str, low: float, high: float, value: float | None = None, *, live: bool = True
) -> ipywidgets.FloatLogSlider:
    """A slider on a logarithmic scale, with ten notches to each factor of ten."""
    if low <= 0:
        raise ValueError(f"A logarithmic slider must start above zero, not at {low}.")
    return ipywidgets.FloatLogSlider(
        min=math.log10(low),
        max=math.log10(high),
        value=_start(low, high, value),
        step=0.1,
        readout_format=".2r",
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
        if isinstance(control.value, int) and value != int(value):
            raise ValueError(f"{name} must be a whole number, not {value!r}.")
