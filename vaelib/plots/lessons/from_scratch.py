"""Lessons 12 and 19: the first epochs of a model of digits."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .. import style
from ..pictures import images


def first_epochs(
    bounds: Mapping[str, ArrayLike], pictures: Mapping[str, ArrayLike], *, no_code: float
) -> list[Axes]:
    """Each run's bound by epoch, and the score of a model with no code, beside lines of pictures.

    The scale is fixed, so that runs can be compared by eye. A bound below it is marked at its foot.
    """
    figure = plt.figure(figsize=(11.5, 3.9), layout="constrained")
    left, right = (half.subplots() for half in figure.subfigures(1, 2, squeeze=False)[0])
    foot = no_code - 130
    for (label, bound), line in zip(bounds.items(), ["-", "--", "-.", ":"] * 2, strict=False):
        values = np.asarray(bound, dtype=float)
        epochs, low = 1 + np.arange(len(values)), values < foot
        (drawn,) = left.plot(epochs, values, "o" + line, markersize=5, label=style.literal(label))
        left.plot(epochs[low], np.full(low.sum(), foot), "v", c=drawn.get_color(), clip_on=False)
    left.axhline(no_code, color=style.TRUTH, linestyle=":", linewidth=1.2, label="no code")
    left.set(title="The bound", xlabel="epoch", ylabel="nats a digit", ylim=(foot, no_code + 100))
    left.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    left.legend(loc="lower right", ncols=2, borderaxespad=1)
    images(pictures, ax=right)
    return [left, right]
