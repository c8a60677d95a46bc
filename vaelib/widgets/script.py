"""A playground's run, written out as the few lines of code that repeat it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .settings import DRAWN, N_POINTS, Settings

Changes = Mapping[int, Mapping[str, float]]  # New values of live settings, by epoch.


def as_code(settings: Settings, ink: np.ndarray, changes: Changes, epoch: int) -> str:
    """Code that trains to `epoch`, beginning with `settings`.

    It is pasted among a lesson's cells, so it stays clear of names such as `x` and `vae`.
    """
    drawn = settings.dataset == DRAWN
    changes = {at: change for at, change in changes.items() if at < epoch}
    whole = not changes and epoch == settings.epochs
    names = ["VAE", *["datasets"] * (not drawn), *["fit"] * whole]
    lines = [
        *["import numpy as np", ""] * drawn,
        f"from vaelib import {', '.join(names)}",
        *["from vaelib.training import Run"] * (not whole),
        "",
        *_data(settings, ink),
        f"shown_vae = VAE({_keywords(settings.model)})",
    ]
    arguments = f"(\n    shown_vae, shown_x, {_keywords(settings.training, break_after='beta')},\n)"
    if whole:
        return "\n".join([*lines, f"history = fit{arguments}"])

    lines += ["# A Run is `fit` in stages.", f"shown_run = Run{arguments}"]
    reached = 0
    for at, change in changes.items():
        lines.append(f"shown_run.advance({at - reached})")
        lines += [f"shown_run.{name} = {value!r}" for name, value in change.items()]
        reached = at
    lines.append(f"shown_run.advance({epoch - reached})  # to epoch {epoch}, which is on screen")
    return "\n".join([*lines, "history = shown_run.history"])


def _data(settings: Settings, ink: np.ndarray) -> list[str]:
    if settings.dataset != DRAWN:
        return [f"shown_x = datasets.{settings.dataset}({_keywords(settings.data)})"]
    return [
        f"shown_ink = {ink.tolist()}",
        f"shown_rng = np.random.default_rng({settings.seed})",
        f"shown_x = shown_rng.normal(shown_rng.choice(shown_ink, {N_POINTS}), {settings.noise})",
    ]


def _keywords(values: Mapping[str, Any], break_after: str = "") -> str:
    pairs = (
        f"{name}={value!r}," + ("\n    " if name == break_after else " ")
        for name, value in values.items()
    )
    return "".join(pairs).rstrip(", ").replace("'", '"')
