"""Do long jobs slow down or swell? python benchmarks/endurance.py MNIST_FOLDER (Linux)"""

import argparse
import resource
import time

import numpy as np

from vaelib import VAE, datasets, fit, log_likelihood


def peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def early_and_late(name: str, vae: VAE, x: np.ndarray, epochs: int) -> None:
    """Time a young and an old model in turn, so that the machine's drift affects both alike."""
    settings = {"weight_decay": 0, "seed": 0, "progress": False}
    fit(vae, x, epochs=epochs // 10, **settings)
    young, memory = vae.copy(), peak()
    fit(vae, x, epochs=epochs, **settings)
    print(f"{name}: peak memory {memory}, and {peak()} after {epochs:,} more epochs")
    seconds = []
    for model in [young, vae] * 9:
        began = time.perf_counter()
        fit(model.copy(), x, epochs=epochs // 50, learning_rate=1e-4, **settings)
        seconds.append(time.perf_counter() - began)
    early, late = np.median(np.reshape(seconds, (-1, 2)), axis=0)
    print(f"  A late epoch takes {late / early:.2f} times as long as an early one")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder that holds MNIST's four IDX files")
    digits = datasets.binarise(datasets.mnist("test", parser.parse_args().folder).x, seed=0)
    early_and_late("Semicircle", VAE(2, 1, seed=0), datasets.semicircle(1000, seed=0), 50_000)
    vae = VAE(784, 20, (500,), likelihood="bernoulli", seed=0)
    early_and_late("10,000 digits", vae, digits, 100)
    began = time.perf_counter()
    log_likelihood(vae, digits, samples=5000)
    seconds = time.perf_counter() - began
    print(f"log_likelihood of 10,000 digits, 5,000 samples: {seconds:.0f} s, peak memory {peak()}")
