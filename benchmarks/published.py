"""Reproduce two published results on full MNIST. docs/digits.md lists the settings and figures."""

import argparse
import math
import sys
import time
from typing import NamedTuple

import numpy as np

from vaelib import VAE, datasets, elbo, fit, log_likelihood
from vaelib.evaluation.symptoms import ACTIVE

LEARNING_RATE = 0.001


class Experiment(NamedTuple):
    hidden: tuple[int, ...]
    n_latent: int
    epochs: int
    score: str  # The one that the paper reports.
    published: float
    target: float


EXPERIMENTS = {
    "kingma": Experiment((500,), 20, 50, "bound", -100.2, -100.2),
    "burda": Experiment((200, 200), 50, 400, "log-likelihood", -86.76, -88.0),
}


def train(vae: VAE, grey: np.ndarray, epochs: int, seed: int, device: str) -> None:
    """Fit one epoch at a time, on a fresh binarisation each time, as the rate falls."""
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


def reproduce(name: str, grey: np.ndarray, test: np.ndarray, args: argparse.Namespace) -> bool:
    """Train and score one model, print the figures, and say whether it met its target."""
    paper = EXPERIMENTS[name]
    epochs = args.epochs or paper.epochs
    widths = "-".join(map(str, [grey.shape[1], *paper.hidden, paper.n_latent]))
    print(f"{name}: {widths}, {epochs} epochs on {len(grey):,} images", flush=True)
    vae = VAE(
        grey.shape[1], paper.n_latent, paper.hidden, activation="tanh", likelihood="bernoulli",
        initial_log_var=0, seed=args.seed,
    )  # fmt: skip
    began = time.perf_counter()
    train(vae, grey, epochs, args.seed, args.device)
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
    parser.add_argument("--only", choices=EXPERIMENTS, help="run one experiment, not both")
    parser.add_argument("--epochs", type=positive, help="in place of 50 and 400")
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
