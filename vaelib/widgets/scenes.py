"""What the training panels show of a model, as arrays and as a line of numbers."""

from typing import Any

import numpy as np

from ..model import VAE
from ..plots.dashboard import REACH, Scene, Span
from .prior import outline, reach_of

N_SAMPLES = 1000
DOT = " &nbsp;·&nbsp; "
PREPARING = "Preparing the training step…"


def _decoder_path(n_latent: int) -> np.ndarray:
    """Codes along lines that span a standard prior, shape (lines, steps, n_latent)."""
    if n_latent == 1:
        return np.linspace(-3, 3, 300).reshape(1, -1, 1)
    grid = np.stack(np.meshgrid(np.linspace(-2, 2, 41), np.linspace(-2, 2, 5)), axis=-1)
    return np.concatenate([grid, grid[..., ::-1]])


def scene_of(vae: VAE, x: np.ndarray, **context: Any) -> Scene:
    """A picture's worth of `vae`. The same draws each time make samples glide, not sparkle."""
    mu, sd = vae.encode(x)
    reach = reach_of(vae)
    path = _decoder_path(vae.n_latent) * reach / REACH
    lines = vae.decode(path.reshape(-1, vae.n_latent)).reshape(len(path), -1, 2)
    breaks = np.full((len(path), 1, 2), np.nan)
    return Scene(
        x=x,
        reconstruction=vae.decode(mu),
        curve=np.concatenate([lines, breaks], axis=1).reshape(-1, 2),
        samples=vae.sample(N_SAMPLES, seed=0),
        codes=mu + sd * np.random.default_rng(0).standard_normal(mu.shape),
        prior=outline(vae, reach),
        reach=reach,
        **context,
    )


def blank_scene(view: tuple[Span, Span], n_latent: int, epochs: int) -> Scene:
    none = np.empty((0, 2))
    return Scene(none, view, none, none, none, none[:, :n_latent], none, epoch=0, epochs=epochs)


def status_line(state: str, scene: Scene | None = None) -> str:
    """HTML for the panel's state, with the scores at the scene's epoch."""
    parts = [f"<b>{state}</b>"]
    if scene is not None:
        parts.append(f"epoch {scene.epoch} of {scene.epochs}")
        if scene.epoch:
            run, i = scene.history, scene.epoch - 1
            parts.append(
                f"bound <b>{_nats(run.elbo[i])}</b> = reconstruction "
                f"{_nats(run.reconstruction[i])} − KL {_nats(run.kl[i])}"
            )
            if run.iwae is not None:
                parts.append(f"with K samples <b>{_nats(run.iwae[i])}</b>")
        if scene.ceiling is not None:
            parts.append(f"true density {_nats(scene.ceiling)}")
    return DOT.join([parts[0], *(f"<span>{part}</span>" for part in parts[1:])])


def _nats(value: float) -> str:
    return format(value, ".2f" if abs(value) < 1e4 else ".1e").replace("-", "−")
