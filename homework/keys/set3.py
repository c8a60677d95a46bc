"""The key to problem set 3."""

import itertools

import numpy as np
from numpy.random import Generator
from scipy import special

from vaelib.engine import T
from vaelib.exercises import DRAWS, same_distribution

from . import Key, World


def _numbers(rng: Generator) -> dict[str, float]:
    wrong, lead = int(rng.integers(5, 30)) / 100, int(rng.integers(10, 40)) / 10
    f0, f1 = int(rng.integers(1, 6)), int(rng.integers(6, 12))
    return {"wrong": wrong, "lead": lead, "f0": f0, "f1": f1} | {
        "belief": special.expit(lead + special.logit(wrong)),
        "mirrored": (f1 - f0) ** 2 / 48,
        "plain": (f0 + f1) ** 2 / 32,
    }


def _world(rng: Generator) -> World:
    """Each label has its own Ising model: every pair of bits tends to agree, or to differ."""
    codes = np.array(list(itertools.product([0.0, 1.0], repeat=12)))
    signs, pairs = 2 * codes - 1, np.triu(rng.choice([-0.25, 0.25], (3, 12, 12)), 1)
    energy = np.sum(signs @ pairs * signs, axis=2) + rng.normal(0, 0.2, (3, 12)) @ signs.T
    log_p = special.log_softmax(energy, axis=1)

    def draw(rng: Generator, n: int) -> np.ndarray:
        label, code = np.divmod(rng.choice(log_p.size, n, p=np.exp(log_p).ravel() / 3), len(codes))
        return np.hstack([codes[code], np.eye(3)[label]])

    def truth(rows: np.ndarray) -> float:
        code = rows[:, :12].astype(int) @ 2 ** np.arange(11, -1, -1)
        return log_p[rows[:, 12:].argmax(axis=1), code].mean()

    return draw, truth


def _hearsay(rng: Generator) -> tuple:
    told = np.eye(3, dtype=int)[[0, 1, 2, 2, 0]]  # Whole numbers, so that no gradient is compared.
    return rng.normal(-5, 2, (5, 3)), rng.normal(size=(5, 3)), told, rng.dirichlet([2] * 3, 3)


def _bits(rng: Generator) -> tuple:
    w = rng.normal(size=4)
    return lambda z: (z @ w + 1) ** 2, rng.normal(size=(9, 4)), rng.random((9, 4))


def _hiding(rng: Generator) -> tuple:
    W = rng.normal(size=(4, 4))
    hidden = rng.permuted(np.tri(6, 4), axis=1)
    return 1.0 * rng.integers(2, size=(6, 4)), hidden, lambda seen: T.dot(seen, W) + 0.3


def _half_seen(rng: Generator) -> tuple:
    seen, logits = np.tile([0.0, 1, 0, -1, 0], (DRAWS, 1)), rng.normal([1, -1, -1, 1, 0.5], 0.1)
    return seen, logits + 0 * seen, rng.uniform(0.6, 0.7), rng.uniform(0.1, 0.2), rng


PROBLEMS: dict[str, dict] = {
    "hearsay_bound": {
        "inputs": _hearsay,
        "gradients": True,
        "mistakes": {
            "You read `C` the wrong way round. Its rows are the true classes.": {
                "T.log(C).T": "T.log(C)"
            },
            "The entropy of q is missing.": {" - log_q)": ")"},
            "The label plays no part in your bound.": {" + log_told": ""},
            "The bound needs the log of `C`.": {"T.log(C)": "C"},
            "That is the bound for the best q. Use the classifier's.": {
                "T.sum(T.exp(log_q) * (b + log_told - log_q)": "T.logsumexp(b + log_told"
            },
        },
    },
    "mirrored_gradient": {
        "inputs": _bits,
        "mistakes": {
            "The mirror image is of `u`. It is not the opposite of each bit.": {
                "1.0 * (1 - u < p)": "1.0 * (u >= p)"
            },
            "`phi` holds logits, so the chance is its sigmoid.": {"special.expit(phi)": "phi"},
            "The factor is u − ½.": {"(u - 0.5)": "u"},
        },
    },
    "round_to_levels": {
        "inputs": [lambda rng, n=n: (rng.normal(size=(6, 3)), n) for n in (5, 4)],
        "gradients": True,
        "mistakes": {
            "Rounding has no slope, so the encoder would learn nothing.": {
                "soft + stop_gradient(hard - soft)": "hard"
            },
            "The gradient should skip the rounding, but not the tanh.": {
                "soft + stop_gradient(hard - soft)": "h + stop_gradient(hard - h)"
            },
            "Your grid has a value at 0, which is wrong for an even number of levels.": {
                "T.round((soft + 1) / step) * step - 1": "T.round(soft / step) * step"
            },
            "There is one step fewer than there are levels.": {"(levels - 1)": "levels"},
        },
    },
    "hiding_loss": {
        "inputs": _hiding,
        # Nothing is differentiated by `x` or `hidden`, and right answers may differ there.
        "symbolic": True,
        "mistakes": {
            "The network can see the bits that it is asked for.": {" * (1 - hidden)": ""},
            "The network cannot tell a 0 from a hidden bit. Write a 0 as −1.": {
                "predict(signs": "predict(x"
            },
            "Only the hidden bits are scored.": {"hidden * surprise": "surprise"},
            "The factor D / k is missing.": {" / T.mean(hidden, axis=1)": ""},
            "You divide by k, but do not multiply by D.": {"T.mean(": "T.sum("},
        },
    },
    "reveal_step": {
        "inputs": _half_seen,
        "same": same_distribution,
        "trials": 1,
        "mistakes": {
            "Given that a bit is hidden at t, it is shown with chance (t − s) / t.": {
                "1 - s / t": "t - s"
            },
            "s / t is the chance that a bit stays hidden.": {"1 - s / t": "s / t"},
            "A bit in view must stay as it is.": {"(seen == 0) & ": ""},
            "Draw each bit. Always taking the likelier value is not sampling.": {
                "rng.random(seen.shape) < special.expit(logits)": "logits > 0"
            },
        },
    },
}

KEY = Key("set3", PROBLEMS, _numbers, _world, rows=(10_000, 4000), allowances=(0.2, 0.6))
