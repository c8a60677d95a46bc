"""Reproduce two published results on full MNIST, and go past them. See docs/digits.md."""

import argparse
import math
import sys
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vaelib import VAE, datasets, elbo, log_likelihood
from vaelib.evaluation.symptoms import ACTIVE
from vaelib.images import ConvDecoder, ConvEncoder
from vaelib.parts import Dense, MixturePrior
from vaelib.training import Run


@dataclass(frozen=True)
class Centred(Dense):
    """An encoder that sees each pixel less its mean."""

    mean: tuple[float, ...] = ()

    def __call__(self, w: dict, h: Any) -> Any:
        return super().__call__(w, h - np.float32(self.mean))


@dataclass(frozen=True)
class Chain:
    """One network after another."""

    first: Any
    second: Any

    def n_outputs(self, n_in: int) -> Any:
        return self.second.n_outputs(self.first.n_outputs(n_in))

    def init(self, n_in: int, n_out: int, rng: Any) -> dict:
        first = self.first.init(n_in, width := self.first.n_outputs(n_in), rng)
        return self.second.init(width, n_out, rng) | {f"first.{k}": v for k, v in first.items()}

    def __call__(self, w: dict, h: Any) -> Any:
        first = {k.removeprefix("first."): v for k, v in w.items() if k.startswith("first.")}
        return self.second(w, self.first(first, h))


def model(name: str, grey: np.ndarray, seed: int) -> VAE:
    usual: Any = {"likelihood": "bernoulli", "initial_log_var": 0, "seed": seed}
    if name == "kingma":
        return VAE(784, 20, (500,), **usual)
    if name == "burda":
        return VAE(784, 50, (200, 200), **usual)
    usual["prior"] = MixturePrior(100)
    if name == "five-minutes":
        encoder = Centred((300, 300), "silu", tuple(grey.mean(axis=0)))
        return VAE(784, 40, (300, 300), activation="silu", encoder=encoder, **usual)
    dense, pictures = Dense((256,), "silu"), ((28, 28), (24, 48), "silu")
    encoder, decoder = Chain(ConvEncoder(*pictures), dense), Chain(dense, ConvDecoder(*pictures))
    return VAE(784, 32, (256,), encoder=encoder, decoder=decoder, **usual)


class Stage(NamedTuple):
    settings: dict[str, Any]  # For `fit`.
    epochs: int  # With `seconds`, only a first guess.
    seconds: float | None = None


class Experiment(NamedTuple):
    stages: list[Stage]
    target: float
    score: str = "log-likelihood"
    samples: int = 5000


EXPERIMENTS = {
    "kingma": Experiment([Stage({"learning_rate": 0.001}, 50)], -100.2, "bound"),
    "burda": Experiment([Stage({"learning_rate": 0.001}, 400)], -88.0),
    "five-minutes": Experiment([Stage({"learning_rate": 0.0015, "warmup": 20}, 300, 297)], -84.0),
    "thirty-minutes": Experiment(
        [
            Stage({"learning_rate": 0.002, "warmup": 5, "schedule": "constant"}, 100, 700),
            Stage({"learning_rate": 0.002, "samples": 5}, 50, 1090),
        ],
        -82.0,
        samples=1000,
    ),
}


def train(vae: VAE, stage: Stage, grey: np.ndarray, args: argparse.Namespace) -> None:
    """A timed stage moves the end of its schedule to suit the computer's pace."""
    began, settings = time.perf_counter(), {"warmup": 0} | stage.settings
    run = Run(
        vae, grey, binarise=True, epochs=args.epochs or stage.epochs, weight_decay=0, starts=1,
        seed=args.seed, device=args.device, progress=False, **settings,
    )  # fmt: skip
    while not run.done:
        run.advance(max(run.epochs // 60, 1))
        if stage.seconds and not args.epochs:
            run.epochs = int(run.epoch * stage.seconds / (time.perf_counter() - began))
    print(f"  {run.epoch} epochs: training bound {run.history.elbo[-1]:.2f}", flush=True)


def reproduce(name: str, grey: np.ndarray, test: np.ndarray, args: argparse.Namespace) -> bool:
    """Train and score one model, print the figures, and say whether it met its target."""
    experiment, began, vae = EXPERIMENTS[name], time.perf_counter(), model(name, grey, args.seed)
    print(f"{name}: {vae.n_weights:,} weights, on {len(grey):,} images", flush=True)
    for stage in experiment.stages:
        train(vae, stage, grey, args)
    trained, samples = time.perf_counter(), args.samples or experiment.samples
    scores = {
        "bound": elbo(vae, test, seed=args.seed),
        "log-likelihood": log_likelihood(vae, test, samples=samples, seed=args.seed),
    }
    active = np.sum(vae.encode(test)[0].var(axis=0) > ACTIVE)

    part = "validation" if args.validate else "test"
    for score, rows in scores.items():
        error = rows.std() / math.sqrt(len(rows))
        print(f"  {part} {score}: {rows.mean():.2f} nats, standard error {error:.2f}")
    print(f"  importance samples: {samples:,}")
    print(f"  active units: {active} of {vae.n_latent}")
    print(
        f"  seconds: {trained - began:.0f} to train, {time.perf_counter() - trained:.0f} to score"
    )
    met = bool(scores[experiment.score].mean() >= experiment.target)
    print(f"  {experiment.score} of at least {experiment.target}: {'met' if met else 'MISSED'}\n")
    return met


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder that holds MNIST's four IDX files")
    parser.add_argument("--only", choices=EXPERIMENTS, help="run one experiment, not all")
    parser.add_argument("--epochs", type=positive, help="in place of each stage's own")
    parser.add_argument("--samples", type=positive, help="for the log-likelihood")
    parser.add_argument(
        "--validate", action="store_true", help="score the last twelfth of the training images"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="for training")
    args = parser.parse_args()
    try:
        grey, test = (datasets.mnist(part, args.folder).x for part in ("train", "test"))
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if args.validate:
        grey, test = np.split(grey, [len(grey) * 11 // 12])
    test = datasets.binarise(test, seed=0)  # The same test set for every --seed.
    names = [args.only] if args.only else EXPERIMENTS
    met = [reproduce(name, grey, test, args) for name in names]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
