"""Do long jobs slow down or swell? python benchmarks/endurance.py MNIST_FOLDER (Linux)"""

import resource
import sys
import time

import numpy as np

from vaelib import VAE, datasets, log_likelihood
from vaelib.training import Run


def peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def stretches(name: str, vae: VAE, x: np.ndarray, epochs: int) -> None:
    """Train in ten equal parts. The first one warms up."""
    run, seconds, peaks = Run(vae, x, epochs=epochs, weight_decay=0, progress=False), [], []
    while not run.done:
        began = time.perf_counter()
        run.advance(epochs // 10)
        seconds.append(f"{time.perf_counter() - began:.2f}")
        peaks.append(peak())
    print(f"{name}, {epochs:,} epochs. Seconds for each tenth:", *seconds)
    print(f"  Peak memory after the second: {peaks[1]}; after the last: {peaks[-1]}")


if __name__ == "__main__":
    stretches("Semicircle", VAE(2, 1, seed=0), datasets.semicircle(1000, seed=0), 50_000)
    digits = datasets.binarise(datasets.mnist("test", sys.argv[1]).x, seed=0)
    vae = VAE(784, 20, (500,), likelihood="bernoulli", seed=0)
    stretches("10,000 digits", vae, digits, 100)
    began = time.perf_counter()
    log_likelihood(vae, digits, samples=5000)
    seconds = time.perf_counter() - began
    print(f"log_likelihood of 10,000 digits, 5,000 samples: {seconds:.0f} s, peak memory {peak()}")
