"""Time vaelib beside its peers, in turn, and check that all reach the same answer.

python benchmarks/speed.py --mnist FOLDER --theano .venv-theano/bin/python [--wide]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from cases import MAIN, WIDE, Case
from contenders import learners
from contenders.with_vaelib import build

from vaelib import datasets

WORKER = Path(__file__).with_name("worker.py")


class Contender:
    """A worker process. Only one works at a time."""

    def __init__(self, name: str, python: str) -> None:
        # Without these two, OpenBLAS chooses its own kernels.
        env = {
            k: v
            for k, v in os.environ.items()
            if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
        }
        self.name, self.command, self.env = name, [python, str(WORKER), name], env
        self.process: subprocess.Popen | None = None

    def time(self, case: Case, path: Path) -> tuple[float, float]:
        """Seconds and the answer. A "process" case includes starting Python and compiling."""
        began, whole = time.perf_counter(), case.task == "process"
        if self.process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            self.process = subprocess.Popen(self.command, env=self.env, **pipes)
        request = [case._replace(task="fit") if whole else case, str(path)]
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            sys.exit(f"{self.name} failed. Is benchmarks/requirements.txt installed?")
        seconds, answer = json.loads(line)
        if whole:
            seconds = time.perf_counter() - began
            self.close()
        return seconds, answer

    def close(self) -> None:
        if self.process:
            self.process.communicate()
        self.process = None


def write_inputs(case: Case, path: Path, mnist: Path | None) -> None:
    rng, params = np.random.default_rng(0), build(case).params
    if case.data == "mnist":
        x, labels = (part[: case.rows] for part in datasets.mnist("train", mnist))
        x = np.c_[x > 0.5, np.eye(10, dtype=bool)[labels]] if case.learner else x > 0.5
        params["decoder.logits.b"] -= 2
    else:
        if case.data == "semicircle":
            x = datasets.semicircle(case.rows, seed=0)
            params["encoder.0.W"][1] *= 0.01  # Start all contenders in the same basin.
        else:
            x = np.tanh(rng.normal(size=(case.rows, 4)) @ rng.normal(size=(4, case.features)))
            x += 0.3 * rng.normal(size=x.shape)
        x = (x - x.mean(axis=0)) / x.std(axis=0)
    z = rng.standard_normal((case.rows, case.latent), np.float32)
    params = learners.weights(case.learner) if case.learner else params
    np.savez(path, x=x.astype(np.float32), z=z, **params)


def race(case: Case, path: Path, contenders: list[Contender], rounds: int) -> bool:
    """Print one row. The first round compiles and is not counted."""
    results: dict[str, list] = {contender.name: [] for contender in contenders}
    for _ in range(rounds + 1):
        for contender in contenders:
            results[contender.name].append(contender.time(case, path))
            time.sleep(0.15)  # Let its threads stop spinning.
    for contender in contenders:
        contender.close()
    seconds = {name: statistics.median(s for s, _ in runs[1:]) for name, runs in results.items()}
    answers = {name: runs[-1][1] for name, runs in results.items() if name != "products"}
    ours = seconds.pop("vaelib")
    peers = ", ".join(f"{name} {s:.3g} ({s / ours:.2f}×)" for name, s in seconds.items())
    # Each library draws its own noise, so the answers agree only as closely as two seeds do.
    slack = 3 / case.rows**0.5 if case.task in ("sample", "elbo") else 0
    slack += 0.2 * (case.learner == "gumbel")  # Seeds end up using more or fewer of its classes.
    agree = np.allclose([*answers.values()], answers["vaelib"], rtol=0.03, atol=0.05 + slack)
    values = ", ".join(f"{answer:.2f}" for answer in answers.values())
    times = f"{ours:.3g} | {results['vaelib'][0][0]:.2g} | {peers}"
    print(f"| {case.name} | {times} | {values}{'' if agree else ' DIFFER'} |", flush=True)
    return agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mnist", type=Path, help="a folder of IDX files (default: download)")
    parser.add_argument("--theano", help="a Python that has Theano and g++ (default: leave it out)")
    parser.add_argument("--torch", default=sys.executable, help="a Python that has PyTorch")
    parser.add_argument("--jax", default=sys.executable, help="a Python that has JAX and Optax")
    parser.add_argument("--wide", action="store_true", help="other sizes and other functions")
    parser.add_argument("--only", default="", help="the cases whose name has this text")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    args = parser.parse_args()
    os.environ["BENCHMARK_DEVICE"] = args.device

    print("| Work | vaelib, s | Its first call | Peers, s (their time over ours) | Answers |")
    print("|---|---|---|---|---|")
    agreed = True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "inputs.npz"
        for case in (case for case in (WIDE if args.wide else MAIN) if args.only in case.name):
            write_inputs(case, path, args.mnist)
            pythons = {
                name: getattr(args, name, sys.executable) for name in ("vaelib", *case.peers)
            }
            contenders = [Contender(name, python) for name, python in pythons.items() if python]
            agreed &= race(case, path, contenders, args.rounds)
    sys.exit(0 if agreed else "Some contenders reached different answers.")


if __name__ == "__main__":
    main()
