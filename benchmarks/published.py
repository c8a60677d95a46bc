"""Reproduce two published results on full MNIST, and pass a third. See docs/digits.md."""

import argparse
import math
import sys
import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vaelib import VAE, datasets, elbo, fit, log_likelihood
from vaelib.evaluation.symptoms import ACTIVE
from vaelib.parts import Dense, MixturePrior
from vaelib.training import Run

LEARNING_RATE = 0.001


class Experiment(NamedTuple):
    hidden: tuple[int, ...]
    n_latent: int
    epochs: int | None  # None stands for as many as fit in five minutes.
    score: str  # The one that the paper reports.
    published: float
    target: float


EXPERIMENTS = {
    "kingma": Experiment((500,), 20, 50, "bound", -100.2, -100.2),
    "burda": Experiment((200, 200), 50, 400, "log-likelihood", -86.76, -88.0),
    "five-minutes": Experiment((300, 300), 40, None, "log-likelihood", -84.78, -84.0),
}


def train(paper: Experiment, grey: np.ndarray, args: argparse.Namespace) -> VAE:
    """Fit one epoch at a time, on a fresh binarisation each time, as the rate falls."""
    epochs, seed, device = args.epochs or paper.epochs, args.seed, args.device
    vae = VAE(
        grey.shape[1], paper.n_latent, paper.hidden, activation="tanh", likelihood="bernoulli",
        initial_log_var=0, seed=seed,
    )  # fmt: skip
    rng = np.random.default_rng(seed)
    x = grey.copy()
    # Four pixels in five are exactly 0 or 1, and need no draw.
    unsure = np.flatnonzero((grey > 0) & (grey < 1))
    chance = grey.ravel()[unsure]
    for epoch in range(epochs):
        x.ravel()[unsure] = datasets.binarise(chance, seed=rng)
        rate = LEARNING_RATE * (1 + math.cos(math.pi * epoch / epochs)) / 2
        history = fit(
            vae, x, epochs=1, schedule="constant", learning_rate=rate, batch_size=100,
            optimizer="adam", weight_decay=0, seed=seed, device=device, progress=False,
        )  # fmt: skip
        if (epoch + 1) % math.ceil(epochs / 10) == 0:
            print(f"  epoch {epoch + 1}: training bound {history.elbo[-1]:.2f}", flush=True)
    return vae


@dataclass(frozen=True)
class Centred(Dense):
    """An encoder that sees each pixel less its mean."""

    mean: tuple[float, ...] = ()

    def __call__(self, w: dict, h: object) -> object:
        return super().__call__(w, h - np.float32(self.mean))


def train_for_five_minutes(paper: Experiment, grey: np.ndarray, args: argparse.Namespace) -> VAE:
    """SiLU layers and a mixture prior. The schedule's end moves to suit the computer's pace."""
    began, encoder = time.perf_counter(), Centred(paper.hidden, "silu", tuple(grey.mean(axis=0)))
    vae = VAE(
        grey.shape[1], paper.n_latent, paper.hidden, activation="silu", likelihood="bernoulli",
        encoder=encoder, prior=MixturePrior(100), initial_log_var=0, seed=args.seed,
    )  # fmt: skip
    run = Run(
        vae, grey, binarise=True, epochs=args.epochs or 300, learning_rate=0.0015, warmup=20,
        weight_decay=0, seed=args.seed, device=args.device, progress=False,
    )  # fmt: skip
    while not run.done:
        run.advance(5)
        if not args.epochs:
            run.epochs = int(run.epoch * 297 / (time.perf_counter() - began))
    print(f"  epoch {run.epoch}: training bound {run.history.elbo[-1]:.2f}", flush=True)
    return vae


def reproduce(name: str, grey: np.ndarray, test: np.ndarray, args: argparse.Namespace) -> bool:
    """Train and score one model, print the figures, and say whether it met its target."""
    paper = EXPERIMENTS[name]
    widths = "-".join(map(str, [grey.shape[1], *paper.hidden, paper.n_latent]))
    print(f"{name}: {widths}, on {len(grey):,} images", flush=True)
    began = time.perf_counter()
    vae = (train if paper.epochs else train_for_five_minutes)(paper, grey, args)
    trained = time.perf_counter()
    scores = {
        "bound": elbo(vae, test, seed=args.seed),
        "log-likelihood": log_likelihood(vae, test, samples=args.samples, seed=args.seed),
    }
    active = np.sum(vae.encode(test)[0].var(axis=0) > ACTIVE)

    for score, rows in scores.items():
        error = rows.std() / math.sqrt(len(rows))
        print(f"  test {score}: {rows.mean():.2f} nats, standard error {error:.2f}")
    print(f"  importance samples: {args.samples:,}")
    print(f"  active units: {active} of {paper.n_latent}")
    print(
        f"  seconds: {trained - began:.0f} to train, {time.perf_counter() - trained:.0f} to score"
    )
    met = bool(scores[paper.score].mean() >= paper.target)
    verdict = "met" if met else "MISSED"
    print(f"  {paper.score} published: {paper.published}; target {paper.target}: {verdict}\n")
    return met


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder that holds MNIST's four IDX files")
    parser.add_argument("--only", choices=EXPERIMENTS, help="run one experiment, not all")
    parser.add_argument("--epochs", type=positive, help="in place of each one's own")
    parser.add_argument("--samples", type=positive, default=5000, help="for the log-likelihood")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="for training")
    args = parser.parse_args()
    try:
        grey, test = (datasets.mnist(part, args.folder).x for part in ("train", "test"))
    except (OSError, ValueError) as error:
        parser.error(str(error))
    test = datasets.binarise(test, seed=0)  # The same test set for every --seed.
    names = [args.only] if args.only else EXPERIMENTS
    met = [reproduce(name, grey, test, args) for name in names]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
