"""Lesson 17: what each latent does to a picture, and how that depends on β and the seed."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from .. import style
from ..canvas import row_of_axes
from ..pictures import images


def traversals(walks: np.ndarray, links: np.ndarray, factors: Sequence[str]) -> list[Axes]:
    """A line of pictures for each latent, beside its `links`, of shape (factors, latents)."""
    left, right = row = row_of_axes(None, 2, (10.5, 4.6))
    names = [f"latent {j + 1}" for j in range(len(walks))]
    images(dict(zip(names, walks, strict=True)), title="One latent moves", ax=left)
    right.imshow(links.T, cmap=style.DENSITY_MAP, vmin=0, vmax=1, aspect="auto")
    right.set_box_aspect(walks.shape[0] / walks.shape[1])  # Each row beside its own pictures.
    for (i, j), link in np.ndenumerate(links):
        if link >= 0.05:
            colour = "white" if link > 0.6 else style.INK
            right.text(i, j, f"{link:.2f}", color=colour, ha="center", va="center")
    right.set_xticks(range(len(factors)), factors)
    right.set_yticks(range(len(names)), names)
    right.set(title="Its link to each true factor")
    return row


def seeds_and_betas(scores: Mapping[float, Sequence[tuple]], pca: tuple) -> list[Axes]:
    """Each β has a (gap, miss) for each seed. `pca` is one more such pair."""
    row = row_of_axes(None, 2, (10.5, 3.8))
    values = np.array(list(scores.values()))
    places = np.arange(len(scores))
    labels = [("Disentanglement", "gap (higher is better)"), ("Reconstruction", "typical miss")]
    for k, (ax, (title, label)) in enumerate(zip(row, labels, strict=True)):
        across = places[:, None] + np.linspace(-0.06, 0.06, values.shape[1])
        ax.scatter(across, values[..., k], 60, color=style.DATA, label="one seed")
        ax.plot(places, values[..., k].mean(axis=1), color=style.LIGHT, label="mean", zorder=0)
        ax.axhline(pca[k], color=style.RECONSTRUCTION, linestyle="--", label="PCA")
        ax.set_xticks(places, [f"{beta:g}" for beta in scores])
        ax.set(title=title, xlabel="β", ylabel=label, ylim=(0, 1 if k == 0 else None))
    row[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return row
