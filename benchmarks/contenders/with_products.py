"""No model: only the matrix products that training cannot do without, in NumPy."""

from collections.abc import Callable

import numpy as np
from cases import Case


def prepare(case: Case, x: np.ndarray, z: np.ndarray, params: dict) -> Callable:
    products = []
    for name, W in params.items():
        if W.ndim == 2:
            h, error = (np.ones((case.batch, width), np.float32) for width in W.shape)
            products += [(h, W, error.copy()), (h.T, error, W.copy())]
            if name != "encoder.0.W":  # The data need no gradient.
                products.append((error, W.T, h.copy()))

    def multiply() -> float:
        for _ in range(case.epochs * len(x) // case.batch):
            for left, right, out in products:
                np.matmul(left, right, out=out)
        return np.nan

    return multiply
